"""Translating with a memory at hand."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from nmt.line.casing import Truecaser
from nmt.line.draft import Word, link
from nmt.line.layout import divide
from nmt.line.segments import Line, Segment
from nmt.line.spans import Masked
from nmt.line.tokens import MAX_TOKENS, tokenize, without_spelled_markup
from nmt.line.typography import plain_spelling
from nmt.line.writing import Output
from nmt.memory.exact import carried_over
from nmt.memory.guidance import Choice, choose
from nmt.memory.mending import Linked, Tokens, anchored, compare
from nmt.memory.store import Memory
from nmt.memory.trust import LEAST_SIMILARITY, LEAST_TRUST, Trust
from nmt.memory.words import masked
from nmt.rare.glossary import Glossary
from nmt.rare.locate import Evidence
from nmt.results import Match, Score, Translation
from nmt.search.history import Hypothesis
from nmt.text.case import capitalize
from nmt.text.lines import MAX_LINE_LENGTH
from nmt.text.marks import bare
from nmt.text.vocabulary import UNKNOWN, is_span

if TYPE_CHECKING:
    from nmt.translator import Translator

_CLOSE = 0.5  # the similarity from which a match matters more than how a model reads best
_EXAMPLES = 3  # for a sentence
_FETCHED = 5  # pairs, each of which may have several sentences
_SURE = 85  # the confidence that a fully trusted match gives
_LONGEST = MAX_TOKENS // 5  # tokens, so that no cross of several sentences is too long to score
_Pair = tuple[Tokens, Tokens]
_Close = dict[_Pair, float]  # each with the trust in it, the most first


class Recall:
    def __init__(self, translator: "Translator", memory: Memory) -> None:
        self.translator, self.memory = translator, memory
        self._frontend = frontend = translator.frontend
        self._truecaser = Truecaser(frontend.target_tokenizer, frontend.target_vocabulary)
        self._trust = Trust(frontend.source_vocabulary)
        self._sources = lru_cache(10_000)(self._read_source)
        self._sentences = lru_cache(10_000)(self._read_sentences)

    def approved(self, line: str) -> Translation | None:
        """The memory's own translation, within the line's white space."""
        pairs = self.memory.alike(line) if len(line) <= MAX_LINE_LENGTH else []
        for pair in pairs:
            if text := carried_over(line, pair, self._truecaser, self._frontend.langs[1]):
                if "\n" not in line.strip():
                    text = " ".join(part.strip() for part in text.splitlines() if part.strip())
                text = line.replace(line.strip(), text, 1)
                return Translation(text, 0, 0, [], [], [], [], (), 100, Match(*pair, 1.0), True)
        return None

    def decode(self, texts: Sequence[str], glossary: Glossary | None) -> list[list[Translation]]:
        approved = list(map(self.approved, texts))
        rest = [text for text, found in zip(texts, approved, strict=True) if not found]
        decoded = self._guided(rest, self.translator.read(rest, glossary))
        return [[found] if found else next(decoded) for found in approved]

    def _guided(self, texts: Sequence[str], lines: Sequence[Line]) -> Iterator[list[Translation]]:
        translator = self.translator
        matches = [
            self.memory.matches(text, _FETCHED) if line.segments else []
            for text, line in zip(texts, lines, strict=True)
        ]
        lines = [
            self._unspelled(line) if found and found[0].similarity >= _CLOSE else line
            for line, found in zip(lines, matches, strict=True)
        ]
        segments = [segment for line in lines for segment in line.segments]
        beams = translator.search(segments)
        drafts = [translator.output(beam[0]) for beam in beams]
        costs = (-best.log_probability / (len(best.words) + 1) for best, *_ in beams)
        close = [
            self._close_pairs(segment, next(costs), found, alone=len(line.segments) == 1)
            for line, found in zip(lines, matches, strict=True)
            for segment in line.segments
        ]
        better = self._improved(segments, drafts, close)
        numbers = iter(range(len(segments)))
        for line, found in zip(lines, matches, strict=True):
            own = list(islice(numbers, len(line.segments)))
            results = translator.finish_best(line, [beams[i] for i in own])
            confidence = _raised(results[0].confidence, line, [close[i] for i in own])
            if any(i in better for i in own):
                parts = [better.get(i) or (beams[i][0], drafts[i]) for i in own]
                guided = translator.finish(line, *zip(*parts, strict=True))
                if set(guided.failed) <= {*results[0].failed, "untranslated"}:
                    results = [guided, *results][: len(results)]
            results[0] = results[0]._replace(confidence=confidence)
            yield [each._replace(match=found[0]) for each in results] if found else results

    def _close_pairs(
        self, segment: Segment, cost: float, matches: list[Match], alone: bool
    ) -> _Close:
        """`matches` are those of its line, in which it may be `alone`."""
        if not segment.style or len(segment.tokens) > _LONGEST:
            return {}
        if not alone:
            text = re.sub("[⟦⟧]", "", self._frontend.source_tokenizer.detokenize(segment.tokens))
            matches = self.memory.matches(text, _FETCHED) + matches
        chance = matches[_FETCHED - 1].similarity if len(matches) >= _FETCHED else 0
        trust = partial(self._trust, source=segment.tokens, cost=cost, chance=chance)
        found: _Close = {}
        for source, target, similarity in matches:
            # One of a pair's sentences may be close though the whole is not.
            sources = self._sources(source) if similarity > LEAST_SIMILARITY / 2 else []
            if any(trust(tokens) >= LEAST_TRUST for tokens in sources):
                found |= {pair: trust(pair[0]) for pair in self._sentences(source, target)}
        ranked = sorted(found.items(), key=lambda each: -each[1])[:_EXAMPLES]
        return {pair: value for pair, value in ranked if value >= LEAST_TRUST}

    def _read_source(self, source: str) -> list[list[str]]:
        line = self._unspelled(self._frontend.reader.read(source, None, MAX_TOKENS))
        return [segment.tokens for segment in line.segments]

    def _unspelled(self, line: Line) -> Line:
        """An older model may be shown tags as text, but no match's target has them so."""
        if self._frontend.source_tokenizer.pieces:
            return line
        return line._replace(segments=list(map(without_spelled_markup, line.segments)))

    def _read_sentences(self, source: str, target: str) -> list[_Pair]:
        """A pair's tokens, sentence by sentence if its sides have as many."""
        tokenizer, target = self._frontend.target_tokenizer, " ".join(target.split())
        sources = self._sources(source)
        targets = [
            tokenize(Masked(plain_spelling(text, None), spans), target, tokenizer).tokens
            for _, (text, spans) in divide(masked(target), tokenizer.language)[0]
        ]
        if len(sources) != len(targets):
            sources, targets = [[*chain(*sources)]], [[*chain(*targets)]]
        pairs = zip(map(tuple, sources), map(tuple, targets), strict=True)
        return [pair for pair in pairs if all(0 < len(side) <= _LONGEST for side in pair)]

    def _improved(
        self, segments: Sequence[Segment], drafts: Sequence[Output], close: Sequence[_Close]
    ) -> dict[int, tuple[Hypothesis, Output]]:
        """By its number, each segment that its matches give a better translation."""
        restore = self.translator.writer.restorer.restore
        restored = {
            i: (tuple(segments[i].tokens), tuple(words))
            for i, pairs in enumerate(close)
            if pairs
            and 0 < len(words := restore(segments[i].tokens, *drafts[i][:2]).tokens) <= _LONGEST
        }
        pairs = list(dict.fromkeys(chain(restored.values(), *(close[i] for i in restored))))
        scores = dict(zip(pairs, self._score(pairs), strict=True))
        linked = {pair: self._linked(*pair, score) for pair, score in scores.items()}
        choices = {}
        for i, own in restored.items():
            examples = [compare(linked[p], linked[own], trust) for p, trust in close[i].items()]
            choices[i] = Choice(linked[own], scores[own], examples)
        choose(list(choices.values()), self._score)
        return {
            i: self._as_searched(segments[i], choice)
            for i, choice in choices.items()
            if [*map(bare, choice.best)] != [*map(bare, linked[restored[i]].target)]
        }

    def _score(self, pairs: Sequence[_Pair]) -> list[Score]:
        """A target is scored with a capital if its source has one."""
        language = self._frontend.langs[1]
        targets = [
            [capitalize(first, language) if source[0][0].isupper() else first, *rest]
            for source, (first, *rest) in pairs
        ]
        return self.translator.score_tokens([list(source) for source, _ in pairs], targets)

    def _linked(self, source: Tokens, target: Tokens, score: Score) -> Linked:
        """The first word loses its capital, since it may not stay first."""
        words = [Word(token, row) for row, token in enumerate(target)]
        evidence = Evidence(source, target, [], [], {}, score.attention)
        links = link(words, evidence, self.translator.dictionary)
        target = self._truecaser.opened(target[0], False), *target[1:]
        return anchored(Linked(source, target, links), self.translator.dictionary)

    def _as_searched(self, segment: Segment, choice: Choice) -> tuple[Hypothesis, Output]:
        """As a model would have written it: each span is a marker, which attends to that span."""
        score, waiting = choice.score, list(segment.kept)
        tokens, covered = list(score.tokens), [i for i in choice.shared if i not in waiting]
        attention = None if score.attention is None else score.attention[:-1].copy()
        for j, word in enumerate(map(bare, tokens)):
            if not is_span(word):
                continue
            tokens[j] = UNKNOWN
            same = next((i for i in waiting if bare(segment.tokens[i]) == word), None)
            if same is not None and attention is not None:
                waiting.remove(same)
                attention[j] = np.arange(len(segment.tokens)) == same
        rank = score.log_probability / (len(tokens) + 1) ** self.translator.settings.length_penalty
        output = Output(tokens, attention, covered)
        return Hypothesis([], score.log_probability, attention, rank), output


def _raised(confidence: float, line: Line, close: Sequence[_Close]) -> float:
    """The model's confidence, drawn up as far as matches are trusted for the line's words."""
    sizes = [len(segment.tokens) for segment in line.segments]
    trusted = sum(n * max(own.values(), default=0) for n, own in zip(sizes, close, strict=True))
    return confidence + max(_SURE - confidence, 0) * trusted / max(sum(sizes), 1)
