"""A masked sentence as tokens. Markup is left out, and each other span is one unknown token."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from nmt.line.markup import Tag
from nmt.line.numbers import DIGIT
from nmt.line.segments import Kept, Segment
from nmt.line.spans import ANY_MASK, CLOSE, WORD, Masked, Span
from nmt.line.words import COMPOUND, Words, group
from nmt.text.marks import JOIN, SPACE, bare, span_token, spelled
from nmt.text.tokenizers import Tokenizer
from nmt.text.vocabulary import Vocabulary

MAX_TOKENS = 1_000  # in one sentence that a model reads or scores
_SPLIT = CLOSE  # stands before the rest of a compound, which is a token of its own
_SIMPLE_MARKUP = re.compile(r"</?\w+/?>.*|\{\d\}")
_LABEL = re.compile(r"\b[A-Z][a-z]{1,3}\.(?= \d)")
_PAUSES = frozenset(",;:，、；：–—")


def tokenize(sentence: Masked, line: str, tokenizer: Tokenizer, prose: bool = True) -> Segment:
    """The spans' places are those in `line`."""
    if not sentence.spans:
        return Segment(_tokens(sentence.text, tokenizer, prose), {})
    text, hidden, markup = _without_markup(sentence, line, tokenizer)
    tokens = _tokens(text, tokenizer, prose)
    *starts, _ = edges = _edges(tokens)
    ends = edges[1:]
    tags = [
        tag._replace(position=bisect_right(ends, at) if tag.opens else bisect_left(starts, at))
        for tag in markup
        for at in [tag.position]
    ]
    kept, places = {}, [i for i, token in enumerate(tokens) if WORD in token]
    for i, spans in zip(places, hidden, strict=True):
        ordered = any(span.kind == "ordered" for span in spans)
        kept[i] = Kept(
            "".join(span.text for span in spans), "ordered" if ordered else spans[0].kind
        )
        tokens[i] = tokens[i].replace(WORD, span_token(line[spans[0].start : spans[-1].end]))
    return Segment(tokens, kept, tags)


def spell_markup(
    segment: Segment, sentence: Masked, tokenizer: Tokenizer, known: Vocabulary
) -> Segment:
    """For a model that was trained on tags as text, and translates better for seeing them.

    That is only tried for simple tags and placeholders, all of whose tokens it knows.
    """
    if not all(s.kind != "term" and _SIMPLE_MARKUP.fullmatch(s.text) for s in sentence.spans):
        return segment
    tokens = tokenizer.tokenize(sentence.unmasked())
    if {t for t in tokens if t not in known} - set(segment.tokens):
        return segment
    sizes = [len(bare(token).replace(SPACE, "")) for token in segment.tokens]
    for i, span in segment.kept.items():
        sizes[i] = _size(span.text, tokenizer)
    for tag in segment.tags:  # each goes with the word that it touches on its inside
        sizes[min(max(tag.position - (not tag.opens), 0), len(sizes) - 1)] += len(tag.text.strip())
    edges = _edges(tokens)
    starts = [bisect_left(edges, at) for at in accumulate(sizes[:-1], initial=0)]
    if len({*starts, len(tokens)}) <= len(starts) or starts[-1] > len(tokens):
        return segment
    words = Words(segment.tokens, starts)
    if tokenizer.pieces:
        whole = group(segment.tokens, pieces=True)
        words = Words(whole.words, [starts[i] for i in whole.starts])
    return segment._replace(
        tokens=tokens,
        kept={starts[i]: span for i, span in segment.kept.items()},
        tags=[tag._replace(position=[*starts, len(tokens)][tag.position]) for tag in segment.tags],
        words=words,
    )


def without_spelled_markup(segment: Segment) -> Segment:
    """What `spell_markup` was given, if its tokens are whole words."""
    if not (words := segment.words):
        return segment
    return segment._replace(
        tokens=words.words,
        kept={words.word_at(i): span for i, span in segment.kept.items()},
        tags=[
            tag._replace(position=words.word_at(tag.position, tag.opens)) for tag in segment.tags
        ],
        words=None,
    )


def cut(whole: Segment, longest: int, pieces: bool) -> Iterator[Segment]:
    """Cut into parts of similar size, after a comma or the like where one is near."""
    tokens, start, tags = whole.tokens, 0, list(reversed(whole.tags))
    edges = [0, *(group(tokens, True).starts if pieces else range(len(tokens))), len(tokens)]
    while left := len(tokens) - start:
        end = start + math.ceil(left / math.ceil(left / longest))
        if left > longest:
            near = range((start + end) // 2 + 1, start + longest + 1)
            pauses = [at for at in near if bare(tokens[at - 1]) in _PAUSES]
            end = min((abs(at - end), at) for at in pauses)[1] if pauses else end
            end = _between_words(edges, start, end)
        own, last = [], end == len(tokens)
        while tags and (last or tags[-1].position + tags[-1].opens <= end):
            tag = tags.pop()
            own.append(tag._replace(position=max(tag.position - start, 0)))
        kept = {i - start: whole.kept[i] for i in range(start, end) if i in whole.kept}
        style = whole.style and whole.style._replace(
            final=whole.style.final if last else None,
            capital=False if start else whole.style.capital,
        )
        if start:
            yield Segment(tokens[start:end], kept, own, "", style, " ")
        else:
            yield Segment(tokens[:end], kept, own, whole.accelerator, style, whole.before)
        start = end


def _between_words(edges: Sequence[int], start: int, end: int) -> int:
    """Step back to the start of a word, or else on to its end, so that no number is cut."""
    at = bisect_right(edges, end) - 1
    return edges[at] if edges[at] > start else min(edges[at + 1], start + MAX_TOKENS)


def _without_markup(
    sentence: Masked, line: str, tokenizer: Tokenizer
) -> tuple[str, list[list[Span]], list[Tag]]:
    """The text, the spans behind each of its masks, and its tags by the characters before them."""
    first, *gaps = ANY_MASK.split(sentence.text)
    text, size, closed = [first], _size(first, tokenizer), -1
    hidden: list[list[Span]] = []
    tags: list[Tag] = []
    for span, before, after in zip(sentence.spans, [first, *gaps], gaps, strict=False):
        if span.kind == "open":
            padded = after[:1] == " " and line[span.start - 1 : span.start] in ("", " ", ">")
            tags.append(Tag(size, span.text + " " * padded, True, span.start == closed))
            text.append(" " * (span.start == closed))
        elif span.kind == "close":
            padded = before[-1:] == " " and line[span.end : span.end + 1] in ("", " ", "<")
            tags.append(Tag(size, " " * padded + span.text, False))
            text.append(_SPLIT * bool(tokenizer.kind == "moses" and COMPOUND.match(after)))
            closed = span.end
        elif span.kind != "accelerator":
            last = hidden[-1][-1] if hidden else None
            if last and last.end == span.start and "term" not in (last.kind, span.kind):
                hidden[-1].append(span)  # or a space would come between them
            else:
                hidden.append([span])
                text.append(WORD)
                size += 1
            closed = span.end
        text.append(after)
        size += _size(after, tokenizer)
    return "".join(text), hidden, tags


def _size(text: str, tokenizer: Tokenizer) -> int:
    """In characters, spaces aside."""
    return sum(map(len, tokenizer.cased(text).split()))


def _edges(tokens: Sequence[str]) -> list[int]:
    sizes = (len(spelled(bare(token).replace(SPACE, ""))) for token in tokens)
    return list(accumulate(sizes, initial=0))


def _tokens(text: str, tokenizer: Tokenizer, prose: bool) -> list[str]:
    """Each mask is a token. Among words so is each number, while pieces spell those."""
    if tokenizer.kind == "none":
        return tokenizer.tokenize(text.replace(WORD, f" {WORD} "))
    if tokenizer.kind != "moses":  # pieces leave a character that they do not know by itself
        return tokenizer.tokenize(text)
    masked = WORD in text or _SPLIT in text
    tokens = _moses_tokens(text, tokenizer) if masked else tokenizer.tokenize(text)
    return group(tokens, False, [_labels]).words if prose and DIGIT.search(text) else tokens


def _labels(text: str) -> list[tuple[int, int]]:
    """Moses parts `Fig.` from its stop, which a model would take for the end of the sentence."""
    return [match.span() for match in _LABEL.finditer(text)]


def _moses_tokens(text: str, tokenizer: Tokenizer) -> list[str]:
    """Moses marks joins by what stands beside them, so a word stands in for each span.

    A word that touches a span stays bare, and so stays known.
    """
    rare = "q"
    while f"x{rare}z" in text.lower():
        rare *= 2
    word, split = f"x{rare}za", f"x{rare}zb"
    marked = tokenizer.tokenize_to_line(text.replace(WORD, word).replace(_SPLIT, split))
    marked = (
        marked.replace(f"{split}-", _SPLIT).replace(word, WORD).replace(f"{WORD}-", WORD + _SPLIT)
    )
    marked = re.sub(rf"(?<=[^ {JOIN}])(?={WORD})", f" {JOIN}", marked)
    marked = re.sub(rf"[ {JOIN}]*{_SPLIT}", f" {JOIN}-", marked)
    return re.sub(rf"(?<={WORD})(?=[^ {JOIN}])", f"{JOIN} ", marked).split()
