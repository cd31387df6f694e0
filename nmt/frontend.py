"""The text side of a model: from raw lines to its ids, and from its tokens back to a line."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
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
from nmt.text.pieces import Pieces
from nmt.text.spelling import Spelling
from nmt.text.tokenizers import Tokenizer, is_prose, load_tokenizer, save_tokenizer, tokenizer_files
from nmt.text.vocabulary import Vocabulary

__all__ = ["MAX_TOKENS", "Frontend", "adopt_tokens", "check_spelling"]

_SIDES = ("source", "target")
_SCHEME_FILE = "scheme.json"


@dataclass(frozen=True)
class Frontend:
    scheme: SchemeName
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    spelling: Spelling | None = None  # without it, a rare word is unknown

    @classmethod
    def assemble(
        cls,
        scheme: SchemeName,
        tokenizers: Sequence[Tokenizer],
        words: Sequence[Iterable[str]],
        pieces: Path | None = None,
    ) -> "Frontend":
        """From the source's and the target's tokenizer and ordinary words."""
        if pieces:
            check_spelling(scheme, [tokenizer.kind for tokenizer in tokenizers])
        source = Vocabulary(words[0], SCHEMES[scheme].source_markers)
        target = Vocabulary(words[1], SCHEMES[scheme].target_markers)
        spelling = Spelling.of(Pieces.read(pieces), target.words) if pieces else None
        return cls(scheme, tokenizers[0], tokenizers[1], source, target, spelling)

    @classmethod
    def load(cls, folder: Path) -> "Frontend":
        try:
            saved = json.loads((folder / _SCHEME_FILE).read_bytes())
            SCHEMES[saved["scheme"]]
            words = [Vocabulary.read(folder / f"{side}.vocab").words for side in _SIDES]
            spelling = Spelling.load(folder)
        except FileNotFoundError as error:
            raise UserError(f"{error.filename} is missing. Copy the whole folder.") from None
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{folder / _SCHEME_FILE} is damaged. Restore it.") from None
        tokenizers = [load_tokenizer(folder, side) for side in _SIDES]
        return replace(cls.assemble(saved["scheme"], tokenizers, words), spelling=spelling)

    def save(self, folder: Path) -> None:
        saved = {"scheme": self.scheme, "offset": "source position minus target position"}
        (folder / _SCHEME_FILE).write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")
        save_tokenizer(self.source_tokenizer, folder, "source")
        save_tokenizer(self.target_tokenizer, folder, "target")
        self.source_vocabulary.write(folder / "source.vocab")
        self.target_vocabulary.write(folder / "target.vocab")
        if self.spelling:
            self.spelling.save(folder)

    @staticmethod
    def files(folder: Path) -> list[Path]:
        tokenizers = [path for side in _SIDES for path in tokenizer_files(folder, side)]
        vocabularies = [*(folder / f"{s}.vocab" for s in _SIDES), *Spelling.files(folder)]
        return [folder / _SCHEME_FILE, *vocabularies, *tokenizers]

    @property
    def langs(self) -> tuple[str, str]:
        return self.source_tokenizer.language, self.target_tokenizer.language

    @property
    def tokenizers(self) -> tuple[Tokenizer, Tokenizer]:
        return self.source_tokenizer, self.target_tokenizer

    @cached_property
    def tables(self) -> tuple[Vocabulary, Vocabulary]:
        """What gives each side its ids. With pieces, the two vocabularies only tell of the text."""
        if self.spelling:
            return self.spelling.tables(self.target_vocabulary.markers)
        return self.source_vocabulary, self.target_vocabulary

    def same_as(self, other: "Frontend") -> bool:
        """Whether the two give the same ids, so that their models can work together."""

        def identity(of: Frontend) -> list[object]:
            kinds = [(t.kind, t.lowercase, t.pieces and t.pieces.model) for t in of.tokenizers]
            return [of.scheme, kinds, *(table.tokens for table in of.tables)]

        return identity(self) == identity(other)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.source_tokenizer, self.source_vocabulary, is_prose(self.tokenizers))

    def writer(self, dictionary: Dictionary, settings: RestoreSettings) -> Writer:
        restorer = Restorer(self.scheme, dictionary, self.tables[0], settings)
        return Writer(self.tokenizers, (self.source_vocabulary, self.target_vocabulary), restorer)

    def as_trained(self, line: str, side: int) -> list[str]:
        """The tokens that a source (0) or target (1) line would have had in training."""
        return training_tokens(line, self.tokenizers, side).split()

    def source_ids(self, tokens: Sequence[str]) -> list[int]:
        table = self.tables[0]
        return table.encode(SCHEMES[self.scheme].annotate_source(tokens, table), annotated=True)

    def target_ids(
        self, tokens: Sequence[str], source: Sequence[str]
    ) -> list[Sequence[int | None]]:
        """Each annotated token's ids, with None for a marker that only word links could decide."""
        scheme, table = SCHEMES[self.scheme], self.tables[1]
        annotated = scheme.unaligned_target(tokens, scheme.written(table, source))
        return [[None] if t is None else table.encode([t], annotated=True) for t in annotated]


def check_spelling(scheme: SchemeName, kinds: Sequence[str]) -> None:
    """Refuse what cannot be combined with pieces under the words."""
    if parts := sorted({"sentencepiece", "char"} & {*kinds}):
        raise UserError(
            f"vocab.pieces spells words, and the tokenizer {parts[0]} gives none. "
            "Leave one of them out."
        )
    if SCHEMES[scheme].needs_source_vocabulary:
        raise UserError(
            f"The scheme {scheme} counts unknown source words, and vocab.pieces spells them. "
            "Leave one of them out."
        )


def adopt_tokens(
    lines: Iterable[str], tokenizer: Tokenizer, vocabulary: Vocabulary
) -> list[list[str]]:
    """Keep the positions of text tokenized elsewhere, giving punctuation its usual join marks."""
    usual = {bare(word): word for word in reversed(vocabulary.words)}
    cased = map(tokenizer.cased, lines)
    return [[usual.get(token, token) for token in line.split()] for line in cased]
