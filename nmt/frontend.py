"""The text side of a model: from raw lines to its ids, and from its tokens back to a line."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.rare.glossary import Glossary
from nmt.rare.restore import Terms
from nmt.rare.schemes import SCHEMES
from nmt.settings.rare import SchemeName
from nmt.text.languages import sentence_separator
from nmt.text.moses import bare
from nmt.text.sentences import split_sentences
from nmt.text.tokenizers import Tokenizer, load_tokenizer, save_tokenizer, tokenizer_files
from nmt.text.vocabulary import Vocabulary

MAX_TOKENS = 1_000  # in one sentence that a model reads or scores
_SIDES = ("source", "target")
_SCHEME_FILE = "scheme.json"
_PAUSES = frozenset(",;:，、；：–—")


class Segment(NamedTuple):
    """What is translated in one go: a sentence, or part of a very long one."""

    tokens: list[str]
    terms: Terms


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

    def same_as(self, other: "Frontend") -> bool:
        """Whether the two give the same ids, so that their models can work together."""

        def identity(of: Frontend) -> list[object]:
            tokenizers = (of.source_tokenizer, of.target_tokenizer)
            kinds = [(t.kind, t.lowercase, t.pieces and t.pieces.model) for t in tokenizers]
            return [of.scheme, kinds, of.source_vocabulary.tokens, of.target_vocabulary.tokens]

        return identity(self) == identity(other)

    def segments(self, line: str, glossary: Glossary | None, longest: int | None) -> list[Segment]:
        """Tokenize a line; given `longest`, as sentences and parts of at most that many tokens."""
        language = self.source_tokenizer.language
        segments: list[Segment] = []
        for sentence in split_sentences(line, language) if longest else [line]:
            if glossary:
                whole = Segment(
                    *glossary.protect(sentence, self.source_tokenizer, self.target_tokenizer)
                )
            else:
                whole = Segment(self.source_tokenizer.tokenize(sentence), {})
            segments += _parts(whole, min(longest or MAX_TOKENS, MAX_TOKENS))
        return segments

    def join(self, translations: Iterable[Sequence[str]]) -> str:
        """One line from the tokens of each of its segments."""
        texts = filter(None, map(self.target_tokenizer.detokenize, translations))
        return sentence_separator(self.target_tokenizer.language).join(texts)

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
    cased = (line.lower() if tokenizer.lowercase else line for line in lines)
    return [[usual.get(token, token) for token in line.split()] for line in cased]


def _parts(segment: Segment, longest: int) -> Iterator[Segment]:
    """Cut into parts of similar size, after a comma or the like where one is near."""
    tokens, start = segment.tokens, 0
    while left := len(tokens) - start:
        end = start + math.ceil(left / math.ceil(left / longest))
        if left > longest:
            near = range((start + end) // 2 + 1, start + longest + 1)
            pauses = [at for at in near if bare(tokens[at - 1]) in _PAUSES]
            end = min((abs(at - end), at) for at in pauses)[1] if pauses else end
        terms = {i - start: term for i, term in segment.terms.items() if start <= i < end}
        yield Segment(tokens[start:end], terms)
        start = end
