"""A model folder as one object: raw lines in, raw lines out."""

import logging
import math
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from nmt.confidence import Confidence, Features
from nmt.errors import UserError
from nmt.export.folder import is_exported
from nmt.frontend import MAX_TOKENS, Frontend
from nmt.line.segments import Line, Segment
from nmt.line.writing import Output
from nmt.model.config import DICTIONARY_FILE, ModelConfig
from nmt.rare.attention import pooled
from nmt.rare.dictionary import Dictionary
from nmt.rare.glossary import Glossary
from nmt.rare.inflection import Inflector
from nmt.rare.terms import with_terms
from nmt.results import Score, Translation, by_token
from nmt.search.backend import Backend
from nmt.search.batching import in_batches
from nmt.search.beam import beam_search, best_combinations
from nmt.search.forcing import force
from nmt.search.history import Hypothesis
from nmt.search.runaway import blocking, is_phrase, runs_on
from nmt.search.shortlist import USUAL_FREQUENT, CandidateLists, fitted_frequent
from nmt.settings.rare import RestoreSettings
from nmt.settings.search import SearchSettings, check_needs
from nmt.text.lines import MAX_LINE_LENGTH

if TYPE_CHECKING:
    from nmt.memory.recall import Recall
    from nmt.memory.store import Memory

logger = logging.getLogger(__name__)
Folder = str | PathLike[str]
_MAX_HYPOTHESES = 8_192  # in one batch


class Translator:
    def __init__(
        self,
        backend: Backend,
        frontend: Frontend,
        dictionary: Dictionary | None = None,
        settings: SearchSettings | None = None,
        restore: RestoreSettings | None = None,
        confidence: Confidence | None = None,
        frequent: int | None = None,
    ) -> None:
        """`frequent` is the size of the shortlist that a `fast` search can do with."""
        self._frequent = frequent or (0 if frontend.spelling else USUAL_FREQUENT)
        self.backend, self.frontend, self.dictionary = backend, frontend, dictionary or Dictionary()
        self.settings, self.confidence = settings or SearchSettings(), confidence or Confidence()
        self.writer = frontend.writer(self.dictionary, restore or RestoreSettings())
        self._recall: Recall | None = None
        check_needs(
            self.settings,
            self.writer.restorer.settings,
            attention=backend.attends,
            dictionary=bool(self.dictionary),
        )

    @classmethod
    def load(
        cls,
        folders: Folder | Sequence[Folder],
        device: str = "auto",
        restore: RestoreSettings | None = None,
        **search: Any,
    ) -> Self:
        """Load a model folder, or several as an ensemble. Keywords are `search` settings.

        An exported model runs on ONNX Runtime, unless it is in an ensemble or `device` is a GPU.
        """
        listed = [folders] if isinstance(folders, str | PathLike) else folders
        first, *others = paths = [Path(folder) for folder in listed]
        settings = SearchSettings.parse(search)
        config, *_ = map(ModelConfig.read, paths)
        frontend = Frontend.load(first)
        sizes = tuple(map(len, frontend.tables))
        if sizes != (config.source_words, config.target_words):
            raise UserError(f"The vocabularies in {first} are not those of its weights.")
        for other in others:
            if not frontend.same_as(Frontend.load(other)):
                raise UserError(
                    f"{first} and {other} differ in vocabulary, tokenizer or rare.scheme. "
                    "An ensemble's members must be trained on the same prepared text."
                )
        stored = (path / DICTIONARY_FILE for path in paths if (path / DICTIONARY_FILE).is_file())
        backend: Backend  # slow to import, so after all that can be refused
        if is_exported(first) and not others and device in ("auto", "cpu"):
            from nmt.export.backend import OnnxBackend

            backend = OnnxBackend(first, config)
        elif not find_spec("torch"):
            raise UserError(
                "Without torch, this installation runs one exported model, on the CPU. "
                f"Run `nmt export --model {first}` where the whole toolkit is installed."
            )
        else:
            from nmt.inference.backend import TorchBackend

            backend = TorchBackend.load(paths, device, frontend.tables[1], settings)
        dictionary = next(map(Dictionary.read, stored), None)
        fitted = Confidence.load(first), fitted_frequent(first)
        return cls(backend, frontend, dictionary, settings, restore, *fitted)

    def translate(
        self,
        lines: Iterable[str],
        glossary: Glossary | None = None,
        *,
        memory: "Memory | None" = None,
    ) -> list[str]:
        """One translation for each line, in order."""
        return [best.text for best, *_ in self.decode(lines, glossary, memory=memory)]

    def decode(
        self,
        lines: Iterable[str],
        glossary: Glossary | None = None,
        *,
        memory: "Memory | None" = None,
        n_best: int | None = None,
        whole: bool = False,
    ) -> list[list[Translation]]:
        """Each line's `n_best` translations, best first, with their scores and alignments.

        A line past the length limit is copied. With `whole`, a line is tokenized and no more,
        so that positions are those that `nmt tokenize` gives.
        """
        if n_best is not None:
            return self.giving(n_best).decode(lines, glossary, memory=memory, whole=whole)
        if whole:
            return self.decode_lines(self.read(_as_lines(lines), glossary, whole=True))
        decode = self.recall(memory).decode if memory else self._decode_plainly
        if glossary:
            return with_terms(decode, _as_lines(lines), glossary, self._inflector)
        return decode(_as_lines(lines), None)

    def _decode_plainly(
        self, lines: Sequence[str], glossary: Glossary | None
    ) -> list[list[Translation]]:
        return self.decode_lines(self.read(lines, glossary))

    def giving(self, n_best: int) -> Self:
        """One that shares these models, and gives so many translations of each line."""
        other = copy(self)
        other.settings = SearchSettings.parse(self.settings.model_dump() | {"n_best": n_best})
        return other

    def recall(self, memory: "Memory") -> "Recall":
        from nmt.memory.recall import Recall  # with the formats' readers, slow to import

        last = self._recall  # which has some tables that are worth keeping
        if not (last and last.translator is self and last.memory is memory):
            self._recall = last = Recall(self, memory)
        return last

    def decode_lines(self, lines: Sequence[Line]) -> list[list[Translation]]:
        beams = iter(self.search([segment for line in lines for segment in line.segments]))
        return [self.finish_best(line, list(islice(beams, len(line.segments)))) for line in lines]

    def score(self, sources: Iterable[str], targets: Iterable[str]) -> list[Score]:
        """How likely each raw target line is, given its source."""
        sources, targets = _as_lines(sources), _as_lines(targets)
        if len(sources) != len(targets):
            raise UserError(f"There are {len(sources)} sources for {len(targets)} targets.")
        for line in (*sources, *targets):
            if len(line) > MAX_LINE_LENGTH:
                raise _too_long(line, f"{MAX_LINE_LENGTH:,} characters")
        return self.score_tokens(
            [self.frontend.as_trained(line, 0) for line in sources],
            [self.frontend.as_trained(line, 1) for line in targets],
        )

    def score_tokens(
        self, sources: Sequence[list[str]], targets: Sequence[list[str]]
    ) -> list[Score]:
        for tokens in (*sources, *targets):
            if len(tokens) > MAX_TOKENS:
                raise _too_long(" ".join(tokens), f"{MAX_TOKENS:,} tokens")
        spelled = list(map(self.frontend.target_ids, targets, sources))
        pairs = [
            (self.frontend.source_ids(source), list(chain.from_iterable(target)))
            for source, target in zip(sources, spelled, strict=True)
        ]
        score_batch, size = partial(force, self.backend), self.settings.batch_size
        forced = in_batches(score_batch, pairs, lambda p: max(len(p[0]), len(p[1])), size)
        if self.frontend.spelling:
            starts = (self.frontend.tables[0].starts(source) for source, _ in pairs)
            forced = list(map(by_token, forced, starts, spelled))
        return [Score.of(*scored) for scored in zip(sources, targets, forced, strict=True)]

    def sentence_vectors(self, lines: Iterable[str]) -> np.ndarray:
        """The encoder's summary of each line, [N, W]; an ensemble's first member gives them."""
        sentences = (self.frontend.as_trained(line, 0) for line in _as_lines(lines))
        ids = [self.frontend.source_ids(tokens[:MAX_TOKENS]) for tokens in sentences]
        return np.array(in_batches(self.backend.summarize, ids, len, self.settings.batch_size))

    def read(
        self, lines: Sequence[str], glossary: Glossary | None = None, *, whole: bool = False
    ) -> list[Line]:
        """Each line's segments. One without words has none, nor has one past the length limit."""
        longest = None
        if self.settings.split_sentences and not whole:
            longest = max(50, math.ceil(1.25 * self.backend.longest_source))
        if too_long := sum(len(line) > MAX_LINE_LENGTH for line in lines):
            logger.warning(f"Copying {too_long} line(s) of over {MAX_LINE_LENGTH:,} characters.")
        glossary = glossary and glossary.inflected_by(self._inflector)
        read = partial(self.frontend.reader.read, literal=whole or not self.settings.protect)
        return [
            Line([], line) if len(line) > MAX_LINE_LENGTH else read(line, glossary, longest)
            for line in lines
        ]

    def search(self, segments: Sequence[Segment]) -> list[list[Hypothesis]]:
        """Each segment's `n_best` hypotheses, as the model wrote them."""
        beams = self._search(
            [segment.tokens for segment in segments], self.settings, self._candidate_lists
        )
        runaways: dict[bool, list[int]] = {}
        for i, (segment, (best, *_)) in enumerate(zip(segments, beams, strict=True)):
            if runs_on(segment, best.words, self.frontend, self.backend.length_ratio):
                runaways.setdefault(is_phrase(segment), []).append(i)
        for phrase, chosen in runaways.items():
            sources = [self.frontend.reader.closed(segments[i]) for i in chosen]
            lists = self._own_lists if phrase else self._candidate_lists
            again = self._search(sources, blocking(self.settings, phrase, bool(lists)), lists)
            for i, beam in zip(chosen, again, strict=True):
                beams[i] = [found.trimmed(len(segments[i].tokens)) for found in beam]
        return beams

    def _search(
        self, sources: list[list[str]], settings: SearchSettings, lists: CandidateLists | None
    ) -> list[list[Hypothesis]]:
        def search_batch(batch: list[list[str]]) -> list[list[Hypothesis]]:
            shortlist = lists.for_batch(batch) if lists else None
            ids = list(map(self.frontend.source_ids, batch))
            beams = beam_search(self.backend, ids, settings, shortlist)
            return list(map(self._by_token, beams, ids)) if self.frontend.spelling else beams

        size = min(settings.batch_size, _MAX_HYPOTHESES // settings.beam)
        return in_batches(search_batch, sources, len, size, self.backend.threads)

    def _by_token(self, beam: list[Hypothesis], source: list[int]) -> list[Hypothesis]:
        """With attention between words, not between their pieces."""
        starts = self.frontend.tables[0].starts  # whose ids include the target's
        columns = starts(source)
        return [h._replace(attention=pooled(h.attention, starts(h.words), columns)) for h in beam]

    @cached_property
    def _inflector(self) -> Inflector:
        return Inflector(self.dictionary, self.frontend.langs)

    @cached_property
    def _own_lists(self) -> CandidateLists | None:
        """Nothing but a phrase's own words' best translations."""
        vocabulary = self.frontend.tables[1]
        return CandidateLists(self.dictionary, vocabulary, 0, 1) if self.dictionary else None

    @cached_property
    def _candidate_lists(self) -> CandidateLists | None:
        implied = self.settings.fast and self.backend.gains_from_shortlist
        frequent = self.settings.shortlist or implied * self._frequent
        if not (frequent and self.dictionary):
            return None
        translations = self.settings.shortlist_translations
        return CandidateLists(self.dictionary, self.frontend.tables[1], frequent, translations)

    def output(self, hypothesis: Hypothesis) -> Output:
        return Output(self.frontend.tables[1].decode(hypothesis.words), hypothesis.attention)

    def finish_best(self, line: Line, beams: Sequence[list[Hypothesis]]) -> list[Translation]:
        """The line's `n_best` translations, from its segments' beams."""
        best = best_combinations(beams, self.settings.n_best)
        return [self.finish(line, parts, list(map(self.output, parts))) for parts in best]

    def finish(
        self, line: Line, parts: Sequence[Hypothesis], outputs: Sequence[Output]
    ) -> Translation:
        found = Translation.of(self.writer.write(line, outputs), line.segments, parts, outputs)
        if not line.segments:  # there was nothing to translate, or too much
            return found._replace(confidence=100 * (len(line.after) <= MAX_LINE_LENGTH))
        features = Features.of(found, self.frontend.source_vocabulary)
        return found._replace(confidence=self.confidence(features))


def _too_long(line: str, limit: str) -> UserError:
    return UserError(f"The line that starts {line[:50]!r} has over {limit}. Score it in sentences.")


def _as_lines(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise TypeError("Give a list of lines, not one string.")
    return list(lines)
