"""Raw lines to tokens and back. No token is empty or holds white space."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from nmt.errors import UserError
from nmt.text.case import lower
from nmt.text.languages import language_code
from nmt.text.lines import normalize
from nmt.text.marks import join_pieces, join_words
from nmt.text.moses import marked_words
from nmt.text.pieces import Pieces, split_characters

KINDS = ("moses", "sentencepiece", "char", "none")
PROSE_KINDS = KINDS[:2]
# The rules by which text becomes tokens. A model keeps those that it was trained with.
# From version 2, lower-casing follows the language, and prose is trained on as `nmt.line` reads it.
VERSION = 2


@dataclass(frozen=True)
class Tokenizer:
    """`detokenize(tokenize(line))` is `normalize(line)`, in lower case if that was asked for."""

    kind: str
    language: str
    lowercase: bool = False
    pieces: Pieces | None = None
    version: int = VERSION
    no_break: tuple[str, ...] = ()  # marks, each with the no-break space that the text gave it

    def tokenize(self, line: str) -> list[str]:
        return self.tokenize_to_line(line).split()

    def tokenize_to_line(self, line: str) -> str:
        """The tokens with spaces between them, as they stand in a file."""
        line = normalize(line)
        if self.kind == "moses":  # before lower-casing: its rules for periods read capitals
            line = marked_words(line, self.language)
        line = self.cased(line)
        if self.pieces is not None:
            return " ".join(self.pieces.split(line))
        return " ".join(split_characters(line)) if self.kind == "char" else line

    def cased(self, text: str) -> str:
        return lower(text, self.language if self.version > 1 else "") if self.lowercase else text

    def detokenize(self, tokens: Iterable[str]) -> str:
        """One line of text from any tokens, whether or not `tokenize` could have given them."""
        if self.kind == "none":
            return " ".join(tokens)
        return join_words(tokens) if self.kind == "moses" else join_pieces(tokens)


def is_prose(tokenizers: Iterable[Tokenizer]) -> bool:
    """Whether both sides are running text, and not spellings, symbols or another tool's tokens."""
    return all(tokenizer.kind in PROSE_KINDS for tokenizer in tokenizers)


def make_tokenizer(
    kind: str, language: str, lowercase: bool = False, pieces: Path | None = None
) -> Tokenizer:
    """`pieces` is the model file, which the `sentencepiece` kind needs and others ignore."""
    if kind not in KINDS:
        raise UserError(f"Unknown kind of tokenizer {kind!r}. Use one of {', '.join(KINDS)}.")
    if kind != "sentencepiece":
        return Tokenizer(kind, language_code(language), lowercase)
    if pieces is None:
        raise UserError("SentencePiece needs learned pieces. Name a trained model with --model.")
    return Tokenizer(kind, language_code(language), lowercase, Pieces.read(pieces))


def save_tokenizer(tokenizer: Tokenizer, folder: Path, side: str) -> None:
    """Write `SIDE.tokenizer.json`, and `SIDE.spm` for SentencePiece."""
    description, pieces = _paths(folder, side)
    saved = {key: getattr(tokenizer, key) for key in ("kind", "language", "lowercase")}
    if tokenizer.version > 1:  # a checkpoint is known by the bytes of this file
        saved |= {"version": tokenizer.version, "no_break": tokenizer.no_break}
    description.write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")
    if tokenizer.pieces is not None:
        pieces.write_bytes(tokenizer.pieces.model)


def load_tokenizer(folder: Path, side: str) -> Tokenizer:
    description, pieces = _paths(folder, side)
    if not description.is_file():
        raise UserError(f"{folder} has no {description.name}. Name the folder of a trained model.")
    try:
        saved = json.loads(description.read_bytes())
        if (version := saved.get("version", 1)) > VERSION:
            raise UserError(f"{folder} was saved by a later release. Upgrade nmt-pipeline.")
        made = make_tokenizer(saved["kind"], saved["language"], saved["lowercase"], pieces)
        return replace(made, version=version, no_break=tuple(saved.get("no_break", ())))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{description} is damaged. Restore it, or train again.") from None


def tokenizer_files(folder: Path, side: str) -> list[Path]:
    """The files of one side's saved tokenizer that are in `folder`."""
    return [path for path in _paths(folder, side) if path.is_file()]


def _paths(folder: Path, side: str) -> tuple[Path, Path]:
    return folder / f"{side}.tokenizer.json", folder / f"{side}.spm"
