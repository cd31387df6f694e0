"""The text side of a model: from raw lines to its ids, and from its tokens back to a line."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nmt.errors import UserError
from nmt.line.reading import Reader, training_tokens
from nmt.line.tokens import MAX_TOKENS
from nmt.line.writing import Writer
from nmt.rare.dictionary import Dictionary
from nmt.rare.restore import Restorer
from nmt.rare.schemes import SCHEMES
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.marks import bare
from nmt.text.tokenizers import Tokenizer, is_prose, load_tokenizer, save_tokenizer, tokenizer_files
from nmt.text.vocabulary import Vocabulary

__all__ = ["MAX_TOKENS", "Frontend", "adopt_tokens"]

_SIDES = ("source", "target")
_SCHEME_FILE = "scheme.json"


@dataclass(frozen=True)
class Frontend:
    scheme: SchemeName
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary

    @classmethod
    def assemble(
        cls, scheme: SchemeName, tokenizers: Sequence[Tokenizer], words: Sequence[Iterable[str]]
    ) -> "Frontend":
        """From the source's and the target's tokenizer and ordinary words."""
        source = Vocabulary(words[0], SCHEMES[scheme].source_markers)
        target = Vocabulary(words[1], SCHEMES[scheme].target_markers)
        return cls(scheme, tokenizers[0], tokenizers[1], source, target)

    @classmethod
    def load(cls, folder: Path) -> "Frontend":
        try:
            saved = json.loads((folder / _SCHEME_FILE).read_bytes())
            SCHEMES[saved["scheme"]]
            words = [Vocabulary.read(folder / f"{side}.vocab").words for side in _SIDES]
        except FileNotFoundError as error:
            raise UserError(f"{error.filename} is missing. Copy the whole folder.") from None
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{folder / _SCHEME_FILE} is damaged. Restore it.") from None
        tokenizers = [load_tokenizer(folder, side) for side in _SIDES]
        return cls.assemble(saved["scheme"], tokenizers, words)

    def save(self, folder: Path) -> None:
        saved = {"scheme": self.scheme, "offset": "source position minus target position"}
        (folder / _SCHEME_FILE).write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")
        save_tokenizer(self.source_tokenizer, folder, "source")
        save_tokenizer(self.target_tokenizer, folder, "target")
        self.source_vocabulary.write(folder / "source.vocab")
        self.target_vocabulary.write(folder / "target.vocab")

    @staticmethod
    def files(folder: Path) -> list[Path]:
        tokenizers = [path for side in _SIDES for path in tokenizer_files(folder, side)]
        return [folder / _SCHEME_FILE, *(folder / f"{s}.vocab" for s in _SIDES), *tokenizers]

    @property
    def langs(self) -> tuple[str, str]:
        return self.source_tokenizer.language, self.target_tokenizer.language

    @property
    def tokenizers(self) -> tuple[Tokenizer, Tokenizer]:
        return self.source_tokenizer, self.target_tokenizer

    def same_as(self, other: "Frontend") -> bool:
        """Whether the two give the same ids, so that their models can work together."""

        def identity(of: Frontend) -> list[object]:
            kinds = [(t.kind, t.lowercase, t.pieces and t.pieces.model) for t in of.tokenizers]
            return [of.scheme, kinds, of.source_vocabulary.tokens, of.target_vocabulary.tokens]

        return identity(self) == identity(other)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.source_tokenizer, self.source_vocabulary, is_prose(self.tokenizers))

    def writer(self, dictionary: Dictionary, settings: RestoreSettings) -> Writer:
        restorer = Restorer(self.scheme, dictionary, self.source_vocabulary, settings)
        return Writer(self.tokenizers, (self.source_vocabulary, self.target_vocabulary), restorer)

    def as_trained(self, line: str, side: int) -> list[str]:
        """The tokens that a source (0) or target (1) line would have had in training."""
        return training_tokens(line, self.tokenizers, side).split()

    def source_ids(self, tokens: Sequence[str]) -> list[int]:
        annotated = SCHEMES[self.scheme].annotate_source(tokens, self.source_vocabulary)
        return self.source_vocabulary.encode(annotated, annotated=True)

    def target_ids(self, tokens: Sequence[str]) -> list[int | None]:
        """Ids for scoring, with None for each marker that only word links could decide."""
        annotated = SCHEMES[self.scheme].unaligned_target(tokens, self.target_vocabulary)
        ids = self.target_vocabulary.encode([token or "" for token in annotated], annotated=True)
        return [None if token is None else i for token, i in zip(annotated, ids, strict=True)]


def adopt_tokens(
    lines: Iterable[str], tokenizer: Tokenizer, vocabulary: Vocabulary
) -> list[list[str]]:
    """Keep the positions of text tokenized elsewhere, giving punctuation its usual join marks."""
    usual = {bare(word): word for word in reversed(vocabulary.words)}
    cased = map(tokenizer.cased, lines)
    return [[usual.get(token, token) for token in line.split()] for line in cased]
