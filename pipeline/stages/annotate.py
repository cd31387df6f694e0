"""Rewrite a tokenized corpus with markers for its unknown words. Schemes are in `nmt.rare`."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from pathlib import Path

from nmt.align.links import format_links, parse_links_within
from nmt.errors import UserError
from nmt.rare.files import at_line, split_tokens
from nmt.rare.schemes import SCHEMES
from nmt.settings.rare import SchemeName
from nmt.text.lines import read_parallel
from nmt.text.pieces import Pieces
from nmt.text.spelling import Spelling
from nmt.text.vocabulary import Vocabulary
from pipeline.stages.stage import Pair, stage
from pipeline.workspace.parallel import blocks_of, map_blocks
from pipeline.workspace.progress import write_blocks


@stage(
    settings=["rare.scheme"], outputs={"text": ("source.txt", "target.txt"), "links": "links.txt"}
)
def build(
    text: Pair,
    vocabularies: Pair,
    pieces: Path | None,
    links: Path | None,
    scheme: SchemeName,
    encoding: str,
    out: Path,
) -> None:
    """Write `source.txt` and `target.txt`, and given links, `links.txt` over the new tokens."""
    rules = SCHEMES[scheme]
    if links is None and rules.needs_links:
        raise UserError(f"The scheme {scheme} needs --links, such as `nmt align` writes.")
    source_words, target_words = (Vocabulary.read(path, encoding=encoding) for path in vocabularies)
    if pieces:
        source_words, target_words = Spelling.of(Pieces.read(pieces), target_words.words).tables()

    def annotate_pair(number: int, lines: Sequence[str]) -> Iterator[str]:
        source, target, found = split_tokens(lines[0]), split_tokens(lines[1]), []
        if links:
            with at_line(links, number):
                found = parse_links_within(lines[2], len(source), len(target))
        yield " ".join(rules.annotate_source(source, source_words))
        written = rules.written(target_words, source)
        yield " ".join(rules.annotate_target(source, target, found, source_words, written))
        if links:
            yield format_links(rules.annotated_links(found))

    def annotate_block(rows: list[tuple[int, tuple[str, ...]]]) -> list[bytes]:
        columns = zip(*map(list, starmap(annotate_pair, rows)), strict=True)
        return [("\n".join(lines) + "\n").encode() for lines in columns]

    inputs = [*text, links] if links else text
    blocks = blocks_of(enumerate(read_parallel(*inputs, encoding=encoding), 1))
    files = [out / name for name in ("source.txt", "target.txt", "links.txt")[: len(inputs)]]
    write_blocks(files, map_blocks(annotate_block, blocks))
