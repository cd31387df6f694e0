"""From a raw line to the tokens that a model reads, whether in training or to translate."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

from nmt.line.casing import Truecaser
from nmt.line.layout import divide
from nmt.line.markup import lone_accelerators, seal
from nmt.line.numbers import DIGIT
from nmt.line.segments import Line, Segment, Style
from nmt.line.spans import (
    ACCELERATOR,
    BREAK,
    CLOSE,
    MARK,
    OPEN,
    WORD,
    Masked,
    Span,
    find_addresses,
    find_spans,
    mask,
)
from nmt.line.tokens import MAX_TOKENS, cut, spell_markup, tokenize
from nmt.line.typography import final_mark, plain_spelling, usual_apostrophe, usual_marks
from nmt.line.words import SINGLE_RUN
from nmt.rare.glossary import Glossary
from nmt.text.marks import bare
from nmt.text.tokenizers import Tokenizer, is_prose
from nmt.text.vocabulary import Vocabulary

_TELLING = 1_000  # words, which show what script a model reads
_UNMASKED = str.maketrans(WORD + MARK + BREAK, "   ", OPEN + CLOSE + ACCELERATOR)


class Reader:
    """Reads `prose`, or else sequences such as spellings, in which only a glossary is applied."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary, prose: bool) -> None:
        self._tokenizer, self._vocabulary, self._prose = tokenizer, vocabulary, prose
        self._truecaser = Truecaser(tokenizer, vocabulary)

    def read(
        self,
        line: str,
        glossary: Glossary | None = None,
        longest: int | None = None,
        *,
        literal: bool = False,
    ) -> Line:
        """Given `longest`, a line is cut into sentences, and parts of at most that many tokens.

        A `literal` line is not taken for prose.
        """
        line, prose = _one_line(line), self._prose and not literal
        given = glossary.find(line) if glossary else []
        if not prose and (glossary or (longest and self._tokenizer.kind == "moses")):
            given += find_addresses(line)
        if prose and not line.isascii():
            given += self._foreign_runs(line)
        masked = _masked(line, given, prose)
        sentences, after = divide(masked, self._tokenizer.language if longest else None, prose)
        segments, limit = list[Segment](), min(longest or MAX_TOKENS, MAX_TOKENS)
        for before, sentence in sentences:
            if prose:
                whole = self._segment(sentence, line, before, limit)
            else:
                whole = tokenize(sentence, line, self._tokenizer, False)._replace(before=before)
            if len(whole.tokens) <= limit:
                segments.append(whole)
            else:
                segments += cut(whole, limit, self._tokenizer.pieces is not None)
        return Line(segments, after, (masked.unmasked() if given else line) if prose else None)

    def closed(self, segment: Segment) -> list[str]:
        """Its tokens, with a full stop if it has no final mark: a model may not end without one."""
        return segment.tokens + self._stop if segment.is_unfinished else segment.tokens

    def _segment(self, sentence: Masked, line: str, before: str, limit: int) -> Segment:
        (text, spans), accelerator = sentence, ""
        if (at := text.find(ACCELERATOR)) >= 0:
            (sign,) = (span for span in spans if span.kind == "accelerator")
            accelerator, spans = sign.text + text[at + 1 : at + 2], [s for s in spans if s != sign]
            text = text.replace(ACCELERATOR, "")
        first = text.lstrip(OPEN)[:2]
        if first[:1] == WORD and (span := spans[text.index(WORD)]).kind == "term":
            first = line[span.start : span.end][:2]
        capital = False if first[:1].islower() else first.istitle() or None
        text, upper, stressed, doubtful = self._truecaser.fold(
            plain_spelling(text, self._apostrophe)
        )
        tokens, kept, tags, *_ = tokenize(Masked(text, spans), line, self._tokenizer)
        start, end, *_ = mark = final_mark(tokens)
        style = Style((mark.kind, mark.text), capital, upper, stressed, doubtful)
        if start < end == len(tokens) and not self._vocabulary.knows(tokens[start:]):
            tokens[start:] = self._stop or tokens[start:]  # the writer puts the mark back
        segment = Segment(tokens, kept, tags, accelerator, style, before)
        if spans and self._tokenizer.version == 1 and len(tokens) <= limit:
            spelled = spell_markup(segment, Masked(text, spans), self._tokenizer, self._vocabulary)
            return spelled if len(spelled.tokens) <= limit else segment
        return segment

    def _foreign_runs(self, line: str) -> list[Span]:
        """Copied a character at a time, a Chinese name in English would come out in any order."""
        runs = (run for run in SINGLE_RUN.finditer(line) if run[0] not in self._vocabulary)
        return [Span(*run.span(), "word", run[0]) for run in runs if not self._reads_single]

    @cached_property
    def _reads_single(self) -> bool:
        commonest = self._vocabulary.words[:_TELLING]
        return 10 * sum(bool(SINGLE_RUN.search(word)) for word in commonest) > len(commonest)

    @cached_property
    def _stop(self) -> list[str]:
        pieces = self._tokenizer.pieces is not None
        stop = usual_marks(self._vocabulary.words, self._tokenizer.language, pieces).get(".", "")
        return [bare(stop) if pieces else stop] if stop else []

    @cached_property
    def _apostrophe(self) -> str:
        return usual_apostrophe(self._vocabulary.words)


def training_tokens(line: str, tokenizers: Sequence[Tokenizer], side: int) -> str:
    """A source (0) or target (1) line as a model is trained on it, with spaces between its tokens.

    Spans, markup, layout and spelling are read as by `Reader`. A pair's sentences may not
    correspond, so the line stays whole, and case takes a vocabulary that does not yet exist.
    """
    tokenizer = tokenizers[side]
    if tokenizer.version == 1 or not is_prose(tokenizers):
        return tokenizer.tokenize_to_line(line)
    line, parts = _one_line(line), []
    for _, (text, spans) in divide(_masked(line), None)[0]:
        text = plain_spelling(text, None if side else "'")
        if spans or DIGIT.search(text):
            parts += tokenize(Masked(text, spans), line, tokenizer).tokens
        else:
            parts.append(tokenizer.tokenize_to_line(text))
    return " ".join(parts)


def training_words(line: str) -> str:
    """A line of prose without its spans, which are never spelled in pieces."""
    return plain_spelling(_masked(_one_line(line)).text.translate(_UNMASKED))


def _masked(line: str, given: Sequence[Span] = (), prose: bool = True) -> Masked:
    spans = find_spans(line, given, own=prose)
    return mask(line, lone_accelerators(seal(line, spans))) if spans else Masked(line, [])


def _one_line(line: str) -> str:
    return unicodedata.normalize("NFC", line if line.isprintable() else " ".join(line.splitlines()))
