"""Rewrite a tokenized corpus with markers for its unknown words. Schemes are in `nmt.rare`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from nmt.errors import UserError
from nmt.rare.files import at_line, split_tokens
from nmt.rare.links import format_links, parse_links_within
from nmt.rare.schemes import SCHEMES, Scheme
from nmt.settings.rare import SchemeName
from nmt.text.lines import read_parallel
from nmt.text.vocabulary import Vocabulary
from pipeline.workspace.parallel import blocks_of, map_blocks

_FILES = ("source.txt", "target.txt", "links.txt")


def annotate(
    source: Path,
    target: Path,
    links: Path | None,
    source_vocab: Path,
    target_vocab: Path,
    scheme: SchemeName,
    out: Path,
    encoding: str = "utf-8",
) -> None:
    """Write `source.txt` and `target.txt`, and given links, `links.txt` over the new tokens."""
    if links is None and SCHEMES[scheme].needs_links:
        raise UserError(f"The scheme {scheme} needs --links, such as `nmt align` writes.")
    annotator = _Annotator(
        SCHEMES[scheme],
        Vocabulary.read(source_vocab, encoding=encoding),
        Vocabulary.read(target_vocab, encoding=encoding),
        links,
    )
    inputs = [source, target, links] if links else [source, target]
    blocks = blocks_of(enumerate(read_parallel(*inputs, encoding=encoding), 1))
    with ExitStack() as stack:
        files = [stack.enter_context((out / name).open("wb")) for name in _FILES[: len(inputs)]]
        for texts in map_blocks(annotator.annotate_block, blocks):
            for file, text in zip(files, texts, strict=True):
                file.write(text)


@dataclass(frozen=True)
class _Annotator:
    scheme: Scheme
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    links_file: Path | None

    def annotate_block(self, rows: Sequence[tuple[int, tuple[str, ...]]]) -> list[bytes]:
        """The text that each output file gains."""
        annotated = (self._annotate_pair(number, *lines) for number, lines in rows)
        return [("\n".join(lines) + "\n").encode() for lines in zip(*annotated, strict=True)]

    def _annotate_pair(
        self, number: int, source_line: str, target_line: str, links_line: str = ""
    ) -> list[str]:
        source, target = split_tokens(source_line), split_tokens(target_line)
        links = []
        if self.links_file:
            with at_line(self.links_file, number):
                links = parse_links_within(links_line, len(source), len(target))
        vocabularies = self.source_vocabulary, self.target_vocabulary
        lines = [
            " ".join(self.scheme.annotate_source(source, self.source_vocabulary)),
            " ".join(self.scheme.annotate_target(source, target, links, *vocabularies)),
        ]
        if self.links_file:
            lines.append(format_links(self.scheme.annotated_links(links)))
        return lines
