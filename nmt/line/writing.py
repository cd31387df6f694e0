"""From a model's tokens back to a line that holds all that its source held.

Whatever the model wrote, each span and number comes out once, and tags come out well nested.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from nmt.line.brackets import as_tags, broken_marks, requoted, usual_quotes, without_marks
from nmt.line.casing import Truecaser
from nmt.line.checks import Check, failed_checks
from nmt.line.draft import (
    Word,
    draft,
    insert_marks,
    insert_tags,
    link,
    space_spans,
    unmasked,
    without_loops,
)
from nmt.line.markup import Tag, place_tags, seal
from nmt.line.numbers import DIGIT, LITERAL, Notation
from nmt.line.segments import Kept, Line, Segment, Style
from nmt.line.spans import find_spans
from nmt.line.typography import final_mark, usual_marks, with_no_break_spaces
from nmt.line.vetting import SUSPECT, Vetted, dropped_words, vet
from nmt.line.words import LETTER_AT, Finder, Words, group, partly_unknown
from nmt.rare.glossary import opened
from nmt.rare.locate import Evidence
from nmt.rare.restore import Replacement, Restorer
from nmt.text.case import lower, upper
from nmt.text.languages import sentence_separator
from nmt.text.marks import JOIN, SPACE, bare, join_words
from nmt.text.tokenizers import Tokenizer
from nmt.text.vocabulary import UNKNOWN, Vocabulary

_BROKEN = {"numbers", "placeholders"}  # checks that no line may be left failing
_SPELLING = ("sentencepiece", "char")  # kinds whose tokens are less than words


class Output(NamedTuple):
    """What a model wrote for one segment."""

    tokens: list[str]
    attention: np.ndarray | None  # [T, S]
    covered: Sequence[int] = ()  # source tokens that a memory's match has translated already


class Written(NamedTuple):
    text: str
    replacements: list[list[Replacement]]  # for each segment
    failed: tuple[Check, ...]


class _Sentence(NamedTuple):
    text: str
    replacements: list[Replacement]
    spelled_out: Sequence[str] = ()


class Writer:
    def __init__(
        self,
        tokenizers: Sequence[Tokenizer],
        vocabularies: Sequence[Vocabulary],
        restorer: Restorer,
    ) -> None:
        self._source_tokenizer, self._tokenizer = tokenizers
        self._source_vocabulary, self._vocabulary = vocabularies
        self.restorer, self._language = restorer, self._tokenizer.language
        self._pieces = self._tokenizer.kind in _SPELLING
        self._markers = {UNKNOWN, *self._vocabulary.markers}
        self._separator = sentence_separator(self._language)
        self._truecaser = Truecaser(self._tokenizer, self._vocabulary)

    def write(self, line: Line, outputs: Sequence[Output]) -> Written:
        """A line that fails a check is written a second time, mending what can be mended."""
        written = self._write(line, outputs, ())
        if not set(written.failed) - {"untranslated"}:
            return written
        mended = self._write(line, outputs, written.failed)
        if _BROKEN.isdisjoint(written.failed) and not _BROKEN.isdisjoint(mended.failed):
            return written
        return mended

    def with_markers(self, line: Line, outputs: Sequence[Output]) -> str:
        """What the model itself wrote, as text within the line's layout."""
        words = (self.restorer.scheme.words_only(output.tokens) for output in outputs)
        return self._laid_out(line, map(self._tokenizer.detokenize, words))

    def _laid_out(self, line: Line, texts: Iterable[str]) -> str:
        parts: list[str] = []
        for segment, text in zip(line.segments, texts, strict=True):
            parts += (
                self._separator if parts and segment.before in ("", " ") else segment.before,
                text,
            )
        return "".join(parts) + line.after

    def _write(self, line: Line, outputs: Sequence[Output], mend: Sequence[Check]) -> Written:
        sentences = [
            self._sentence(*each, mend) for each in zip(line.segments, outputs, strict=True)
        ]
        text = self._laid_out(line, [sentence.text for sentence in sentences])
        spelled_out = [number for sentence in sentences for number in sentence.spelled_out]
        failed = failed_checks(line.source, text, spelled_out) if line.source and sentences else ()
        return Written(text, [sentence.replacements for sentence in sentences], failed)

    def _sentence(self, segment: Segment, output: Output, mend: Sequence[Check]) -> _Sentence:
        style, tokens = segment.style, output.tokens
        if not (style or segment.kept):
            restored = self.restorer.restore(segment.tokens, tokens, output.attention)
            return _Sentence(self._tokenizer.detokenize(restored.tokens), restored.replacements)
        if style and self._is_plain(segment, style, tokens) and not mend:
            words = group(tokens, True).words if self._pieces else list(tokens)
            start, end, mark = self._final_mark(words, style)
            words[start:end] = mark
            return _Sentence(self._styled(join_words(words), style), [])
        return self._restored(segment, output, mend)

    def _suspect(self, tokens: Iterable[str]) -> bool:
        """Whether the model wrote any digit or syntax, its markers aside."""
        return bool(SUSPECT.search(" ".join(filterfalse(self._markers.__contains__, tokens))))

    def _is_plain(self, segment: Segment, style: Style, tokens: list[str]) -> bool:
        """The usual case: nothing to restore or to place, for which weighing evidence is slow."""
        return (
            not (segment.tags or segment.accelerator or style.stressed)
            and self._source_vocabulary.knows(segment.tokens)
            and not SUSPECT.search(" ".join(tokens))
            and not LITERAL.search("".join(segment.tokens))
            and not broken_marks(segment.tokens, tokens)
        )

    def _restored(self, segment: Segment, output: Output, mend: Sequence[Check]) -> _Sentence:
        style, strict = segment.style, not _BROKEN.isdisjoint(mend)
        # Most sentences that get here have only unknown words to restore.
        delicate = bool(
            segment.kept
            or LITERAL.search("".join(segment.tokens))
            or self._pieces
            or self._suspect(output.tokens)
        )
        source, target, evidence = self._by_words(segment, output)
        kept = {source.word_at(i): span for i, span in segment.kept.items()}
        tags = [
            tag._replace(position=source.word_at(tag.position, tag.opens)) for tag in segment.tags
        ]
        vetted = Vetted(evidence, range(len(evidence.words)), {}, [], [])
        if style and delicate:
            vetted = vet(evidence, kept, self.restorer.dictionary, strict)
        evidence = vetted.evidence
        if style and style.doubtful_capitals:
            evidence = self._as_listed(evidence)
        terms = dropped_words(evidence, tags, kept if style else {}, self.restorer.dictionary)
        terms |= {i: [self._number(evidence.source, i)] for i in vetted.missing}
        terms |= {i: [span.text] for i, span in kept.items() if i not in vetted.written.values()}
        replacements = self.restorer.settle(evidence, terms)
        words = draft(evidence, replacements, vetted.written, kept)
        if "loops" in mend:
            words = without_loops(words)
        if delicate or strict:
            space_spans(words, evidence.source, strict)
        if style:
            self._open_with_term(words, kept, style)
            text = self._prose(words, evidence, tags, style, segment.accelerator)
        else:  # another tool's tokens may hold join marks of their own
            join = " ".join if self._tokenizer.kind == "none" else join_words
            text = unmasked(join(word.token for word in words), words)
        rows = [
            *(target.starts[j] for j in vetted.rows),
            len(self.restorer.scheme.words_only(output.tokens)),
        ]
        traced = [_traced(found, rows, segment, source, kept) for found in replacements]
        return _Sentence(text, traced, vetted.spelled_out)

    def _by_words(self, segment: Segment, output: Output) -> tuple[Words, Words, Evidence]:
        """The source's and the output's whole words, and what ties them together."""
        evidence = self.restorer.gather(segment.tokens, output.tokens, output.attention)
        if output.covered:
            left = [i for i in evidence.unknown if i not in output.covered]
            translated = [*evidence.translated, *output.covered]
            evidence = replace(evidence, unknown=left, translated=translated)
        source = segment.words or Words(segment.tokens, range(len(segment.tokens)))
        if self._source_tokenizer.kind in _SPELLING and not segment.words:
            source = group(segment.tokens, pieces=True)
        target = Words(list(evidence.words), range(len(evidence.words)))
        if self._pieces or (segment.style and self._suspect(target.words)):
            sealed = any("</" in span.text for span in segment.kept.values())
            units: list[Finder] = [partial(_span_extents, sealed=sealed)] if segment.style else []
            unknown = (segment.tokens[i].lstrip(SPACE) for i in evidence.unknown)
            if self._pieces and any(map(LETTER_AT, unknown)):
                units.append(partly_unknown)
            target = group(target.words, self._pieces, units)
        evidence = evidence.select(target.starts, target.words).merge(source.starts, source.words)
        return source, target, evidence

    def _prose(
        self,
        words: list[Word],
        evidence: Evidence,
        tags: Sequence[Tag],
        style: Style,
        accelerator: str,
    ) -> str:
        source = evidence.source
        if not any(word.masked or any(map(str.isalnum, word.token)) for word in words):
            words = [Word(word, source=i) for i, word in enumerate(source)]
        if broken := broken_marks(source, [word.token for word in words]):
            for word in words:
                word.token = without_marks(word.token, broken)
            words = [word for word in words if word.token]
        start, end, mark = self._final_mark([word.token for word in words], style)
        theirs = final_mark(source).start
        words[start:end] = [Word(token, source=min(theirs, len(source) - 1)) for token in mark]
        if broken:
            links = link(words, evidence, self.restorer.dictionary)
            marks = place_tags(as_tags(source, broken), links, (theirs, start), optional=True)
            insert_marks(words, (requoted(each, self._quotes) for each in marks))
            start = final_mark([word.token for word in words]).start
        if tags or style.stressed:
            links = link(words, evidence, self.restorer.dictionary)
            for word, i in zip(words, links.argmax(1), strict=True):
                if lower(bare(source[i]), self._source_tokenizer.language) in style.stressed:
                    word.token = upper(word.token, self._language)
            insert_tags(words, place_tags(tags, links, (theirs, start)))
        text = self._styled(join_words(word.token for word in words), style)
        return unmasked(text, words, accelerator)

    def _final_mark(self, words: Sequence[str], style: Style) -> tuple[int, int, list[str]]:
        """Which words to replace, and by what, so that the output ends as the source does."""
        if style.final is None:
            return len(words), len(words), []
        start, end, text, closers = found = final_mark(words)
        wanted, spelling = style.final
        abbreviated = wanted == "." and not text and words[-1].endswith(".")
        if abbreviated or (wanted == found.kind and len(text) <= 1):
            return start, end, list(words[start:end])
        mark = wanted and self._usual_marks.get(wanted, JOIN + wanted)
        if len(spelling) > 1 or wanted == "…":
            mark = JOIN + spelling
        return start, end, list(filter(None, [closers and JOIN + closers, mark]))

    def _open_with_term(self, words: list[Word], kept: Mapping[int, Kept], style: Style) -> None:
        span = kept.get(words[0].source) if words and style.capital else None
        if span and span.kind == "term" and not self._tokenizer.lowercase:
            words[0].masked = (opened(span.text, self._language),)

    def _styled(self, text: str, style: Style) -> str:
        if style.upper and not self._tokenizer.lowercase:
            text = upper(text, self._language)
        elif style.capital is not None and not self._tokenizer.lowercase:
            text = self._truecaser.opened(text, style.capital)
        return with_no_break_spaces(text, self._tokenizer.no_break)

    def _number(self, source: Sequence[str], i: int) -> str:
        """A source number in the target's notation, unless it is a label, as in `Python 3.11`."""
        word, before = bare(source[i]), source[i - 1] if i else ""
        if before.lower().startswith("versi") or (
            before[:1].isupper() and (i > 1 or before.lower() not in self._source_vocabulary)
        ):
            return word
        theirs, ours = self._notations
        return ours.rewrite(word.replace(SPACE, " "), theirs).replace(" ", SPACE)

    def _as_listed(self, evidence: Evidence) -> Evidence:
        """With each unknown source word in lower case, if the dictionary has it so."""
        source, listed = list(evidence.source), self.restorer.dictionary.candidates
        for i in evidence.unknown:
            if listed(plain := lower(source[i], self._source_tokenizer.language)):
                source[i] = plain
        return replace(evidence, source=source)

    @cached_property
    def _usual_marks(self) -> dict[str, str]:
        return usual_marks(self._vocabulary.words, self._language, self._pieces)

    @cached_property
    def _quotes(self) -> str:
        return usual_quotes(self._vocabulary.words)

    @cached_property
    def _notations(self) -> tuple[Notation, Notation]:
        theirs = Notation.of(self._source_vocabulary.words, pieces=False)  # its % is not needed
        return theirs, Notation.of(self._vocabulary.words, self._pieces)


def _span_extents(text: str, sealed: bool) -> list[tuple[int, int]]:
    spans = find_spans(text)
    return [(span.start, span.end) for span in (seal(text, spans) if sealed else spans)]


def _traced(
    found: Replacement,
    rows: Sequence[int],
    segment: Segment,
    source: Words,
    kept: Mapping[int, Kept],
) -> Replacement:
    """With its positions among the model's own tokens."""
    position, marker, i, word, found_by, tokens, method = found
    if i is not None:
        if method == "glossary" and i not in kept:
            method = "copy" if DIGIT.search(word or "") or [*tokens] == [word] else "dictionary"
        i = source.starts[i]
        word = segment.tokens[i]
    return Replacement(rows[position], marker, i, word, found_by, tokens, method)
