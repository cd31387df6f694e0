"""Ways to write unknown words for training (Luong et al. 2015, section 3), and to read them back.

A target word at position j, linked to the source word at position i, has the offset i - j:

    The ecotax portico in Pont-de-Buis      The <unk> portico in <unk>
    Le portique écotaxe de Pont-de-Buis     Le unk1 unk-1 de unk0
"""

from collections.abc import Container, Iterable, Mapping, Sequence

from nmt.align.links import Link, source_positions
from nmt.settings.rare import SchemeName
from nmt.text.vocabulary import UNKNOWN, Vocabulary

OFFSETS = range(-7, 8)
NULL_MARKER = "unk_null"
NULL_POSITION = "<p_null>"
_OFFSET_MARKERS = {offset: f"unk{offset}" for offset in OFFSETS}
_POSITIONS = {offset: f"<p{offset}>" for offset in OFFSETS}
_OFFSET_OF = {s: d for symbols in (_OFFSET_MARKERS, _POSITIONS) for d, s in symbols.items()}
_POSITION_SYMBOLS = (*_POSITIONS.values(), NULL_POSITION)
_IS_POSITION = frozenset(_POSITION_SYMBOLS)
_COPY_MARKERS = tuple(f"unk{number}" for number in range(1, 21))


def _mask(tokens: Iterable[str], vocabulary: Container[str]) -> list[str]:
    return [token if token in vocabulary else UNKNOWN for token in tokens]


def word_steps(hypothesis: Sequence[str]) -> list[int]:
    """Where the words and markers are, among PosAll's position symbols."""
    return [step for step, token in enumerate(hypothesis) if token not in _IS_POSITION]


class Scheme:
    """The scheme `none`: a plain `<unk>` on both sides, which only attention can trace."""

    needs_links = False
    needs_source_vocabulary = False
    source_markers: tuple[str, ...] = ()
    target_markers: tuple[str, ...] = ()

    def written(self, vocabulary: Vocabulary, source: Sequence[str]) -> Container[str]:
        """The target words that get no marker. Without markers, a model spells all that it can."""
        return vocabulary.written_beside(source) if self.target_markers else vocabulary

    def annotate_source(
        self, tokens: Sequence[str], source_vocabulary: Container[str]
    ) -> list[str]:
        return _mask(tokens, source_vocabulary)

    def annotate_target(
        self,
        source_tokens: Sequence[str],
        target_tokens: Sequence[str],
        links: Sequence[Link],
        source_vocabulary: Container[str],
        target_vocabulary: Container[str],
    ) -> list[str]:
        return _mask(target_tokens, target_vocabulary)

    def annotated_links(self, links: Sequence[Link]) -> Sequence[Link]:
        """The same links, counted over the annotated target."""
        return links

    def unaligned_target(
        self, target_tokens: Sequence[str], target_vocabulary: Container[str]
    ) -> list[str | None]:
        """The annotated target, with None for each marker that only links could decide."""
        marker = None if self.target_markers else UNKNOWN
        return [token if token in target_vocabulary else marker for token in target_tokens]

    def words_only(self, hypothesis: Sequence[str]) -> list[str]:
        """One token a word, markers still in place."""
        return [token for token in hypothesis if token not in _IS_POSITION]

    def pointers(
        self, hypothesis: Sequence[str], source: Sequence[str], unknown: Sequence[int]
    ) -> dict[int, int]:
        """The source position that each marker names, by its position among the output's words.

        `unknown` lists the positions of unknown source words. A result may lie outside the source.
        """
        return {}


class NoAlign(Scheme):
    """The k-th unknown target word stands for the k-th unknown source word."""

    needs_source_vocabulary = True

    def pointers(
        self, hypothesis: Sequence[str], source: Sequence[str], unknown: Sequence[int]
    ) -> dict[int, int]:
        markers = (j for j, token in enumerate(hypothesis) if token == UNKNOWN)
        return dict(zip(markers, unknown, strict=False))


class PosUnk(Scheme):
    """An unknown target word is written as its offset."""

    needs_links = True
    target_markers = (*_OFFSET_MARKERS.values(), NULL_MARKER)

    def annotate_target(
        self,
        source_tokens: Sequence[str],
        target_tokens: Sequence[str],
        links: Sequence[Link],
        source_vocabulary: Container[str],
        target_vocabulary: Container[str],
    ) -> list[str]:
        tokens = _mask(target_tokens, target_vocabulary)
        if UNKNOWN in tokens:
            for j, i in enumerate(source_positions(links, len(tokens))):
                if tokens[j] == UNKNOWN:
                    tokens[j] = _OFFSET_MARKERS.get(i - j, NULL_MARKER) if i >= 0 else NULL_MARKER
        return tokens

    def pointers(
        self, hypothesis: Sequence[str], source: Sequence[str], unknown: Sequence[int]
    ) -> dict[int, int]:
        words = enumerate(self.words_only(hypothesis))
        return {j: j + _OFFSET_OF[word] for j, word in words if word in _OFFSET_OF}


class PosAll(Scheme):
    """Every target word is followed by its offset."""

    needs_links = True
    target_markers = _POSITION_SYMBOLS

    def annotate_target(
        self,
        source_tokens: Sequence[str],
        target_tokens: Sequence[str],
        links: Sequence[Link],
        source_vocabulary: Container[str],
        target_vocabulary: Container[str],
    ) -> list[str]:
        tokens = [NULL_POSITION] * (2 * len(target_tokens))
        tokens[::2] = _mask(target_tokens, target_vocabulary)
        for j, i in enumerate(source_positions(links, len(target_tokens))):
            if i >= 0:
                tokens[2 * j + 1] = _POSITIONS.get(i - j, NULL_POSITION)
        return tokens

    def annotated_links(self, links: Sequence[Link]) -> Sequence[Link]:
        return [(i, 2 * j) for i, j in links]

    def unaligned_target(
        self, target_tokens: Sequence[str], target_vocabulary: Container[str]
    ) -> list[str | None]:
        return [t for word in _mask(target_tokens, target_vocabulary) for t in (word, None)]

    def pointers(
        self, hypothesis: Sequence[str], source: Sequence[str], unknown: Sequence[int]
    ) -> dict[int, int]:
        following = [*hypothesis[1:], NULL_POSITION]
        return {
            j: j + _OFFSET_OF[following[step]]
            for j, step in enumerate(word_steps(hypothesis))
            if hypothesis[step] == UNKNOWN and following[step] in _POSITIONS.values()
        }


class Copyable(Scheme):
    """Unknown source words are numbered, and an unknown target word takes its source's number."""

    needs_links = True
    needs_source_vocabulary = True
    source_markers = _COPY_MARKERS
    target_markers = (*_COPY_MARKERS, NULL_MARKER)

    @staticmethod
    def _number(unknown_words: Iterable[str]) -> dict[str, str]:
        return dict(zip(dict.fromkeys(unknown_words), _COPY_MARKERS, strict=False))

    def annotate_source(
        self, tokens: Sequence[str], source_vocabulary: Container[str]
    ) -> list[str]:
        markers = self._number(t for t in tokens if t not in source_vocabulary)
        return [t if t in source_vocabulary else markers.get(t, UNKNOWN) for t in tokens]

    def annotate_target(
        self,
        source_tokens: Sequence[str],
        target_tokens: Sequence[str],
        links: Sequence[Link],
        source_vocabulary: Container[str],
        target_vocabulary: Container[str],
    ) -> list[str]:
        tokens = _mask(target_tokens, target_vocabulary)
        if UNKNOWN not in tokens:
            return tokens
        markers = self._number(t for t in source_tokens if t not in source_vocabulary)
        copyable = [(i, j) for i, j in links if source_tokens[i] in markers]
        for j, i in enumerate(source_positions(copyable, len(tokens))):
            if tokens[j] == UNKNOWN:
                tokens[j] = markers[source_tokens[i]] if i >= 0 else NULL_MARKER
        return tokens

    def pointers(
        self, hypothesis: Sequence[str], source: Sequence[str], unknown: Sequence[int]
    ) -> dict[int, int]:
        markers = self._number(source[i] for i in unknown)
        pointers = {}
        remaining: dict[str, list[int]] = {}
        for i in unknown:
            remaining.setdefault(markers.get(source[i], ""), []).append(i)
        for j, token in enumerate(hypothesis):
            if places := remaining.get(token):  # a repeated word's places are taken in turn
                pointers[j] = places.pop(0) if len(places) > 1 else places[0]
        return pointers


SCHEMES: Mapping[SchemeName, Scheme] = {
    "posunk": PosUnk(),
    "posall": PosAll(),
    "copyable": Copyable(),
    "noalign": NoAlign(),
    "none": Scheme(),
}
