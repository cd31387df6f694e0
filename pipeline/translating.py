"""A translator applied to files: translations, scores and rescored lists as lines of text."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from nmt.errors import UserError
from nmt.frontend import MAX_TOKENS, adopt_tokens
from nmt.rare.attention import format_attention
from nmt.rare.glossary import Glossary
from nmt.rare.links import format_links
from nmt.rare.restore import format_trace
from nmt.search.nbest import Entry, read_n_best
from nmt.text.lines import MAX_LINE_LENGTH, display_name, read_blocks, read_lines, read_parallel
from pipeline.workspace.parallel import blocks_of

if TYPE_CHECKING:
    from nmt.results import Score, Translation
    from nmt.translator import Translator

logger = logging.getLogger(__name__)
_BATCHES_SORTED = 32  # lines for this many batches are sorted by length together
_WIDEST_MATRIX = 2 * MAX_TOKENS  # source tokens; a line's attention grows with their square


class Extras(NamedTuple):
    """Files written beside standard output."""

    attention: TextIO | None
    links: TextIO | None
    trace: TextIO | None

    @classmethod
    @contextmanager
    def opened(
        cls,
        translator: "Translator",
        attention: Path | None,
        links: Path | None,
        trace: Path | None,
    ) -> Iterator["Extras"]:
        if (attention or links) and not translator.backend.attends:
            raise UserError("This model has no attention, so it gives no --attention or --links.")
        with ExitStack() as stack:
            yield cls._make(
                path and stack.enter_context(path.open("w", 1, "utf-8", newline="\n"))
                for path in (attention, links, trace)
            )

    def write_attention(self, result: "Translation | Score") -> None:
        if self.attention:
            weights = result.attention if len(result.source) <= _WIDEST_MATRIX else None
            print("[]" if weights is None else format_attention(weights), file=self.attention)
        if self.links:
            print(format_links(result.links), file=self.links)


def translate_file(
    translator: "Translator",
    file: Path,
    extras: Extras,
    glossary: Glossary | None,
    as_n_best: bool,
    keep_markers: bool,
    encoding: str,
) -> Iterator[list[str]]:
    """Yield output lines in blocks; from a pipe, for whatever has arrived."""
    number, copied, unwritten = 0, [], []
    for arrived in read_blocks(file, encoding):
        for lines in blocks_of(arrived, _BATCHES_SORTED * translator.settings.batch_size):
            output = []
            for line, found in zip(
                lines, translator.decode(lines, glossary, whole=keep_markers), strict=True
            ):
                for each in found:
                    text = " ".join(each.tokens) if keep_markers and each.tokens else each.text
                    entry = Entry(number, text, f"NMT= {each.log_probability:.4f}", each.score)
                    output.append(str(entry) if as_n_best else text)
                    extras.write_attention(each)
                number += 1
                if extras.trace:
                    extras.trace.writelines(
                        f"{r}\n" for r in format_trace(number, found[0].replacements)
                    )
                if len(line) > MAX_LINE_LENGTH:
                    copied.append(number)
                if extras.attention and len(found[0].source) > _WIDEST_MATRIX:
                    unwritten.append(number)
            yield output
    limits = {
        f"{MAX_LINE_LENGTH:,} characters, so copied unchanged. The rest was translated.": copied,
        f"{_WIDEST_MATRIX:,} tokens, so its attention is []. --links has no such limit.": unwritten,
    }
    if faults := [
        f"{display_name(file)}, line {', '.join(map(str, numbers[:10]))}: over the limit of {limit}"
        for limit, numbers in limits.items()
        if numbers
    ]:
        raise UserError("\n".join(faults))


def score_files(
    translator: "Translator", source: Path, target: Path, tokenized: bool, encoding: str
) -> Iterator[list["Score"]]:
    frontend = translator.frontend
    pairs = list(read_parallel(source, target, encoding=encoding))  # unequal files fail at once
    for block in blocks_of(pairs, _BATCHES_SORTED * translator.settings.batch_size):
        sources, targets = zip(*block, strict=True)
        if tokenized:
            yield translator.score_tokens(
                adopt_tokens(sources, frontend.source_tokenizer, frontend.source_vocabulary),
                adopt_tokens(targets, frontend.target_tokenizer, frontend.target_vocabulary),
            )
        else:
            yield translator.score(sources, targets)


def format_scores(
    blocks: Iterable[Sequence["Score"]], extras: Extras, per_token: bool, link_input: bool
) -> Iterator[list[str]]:
    """Yield tab-separated lines, and log the perplexity of all pairs at the end."""
    total, tokens = 0.0, 0
    for block in blocks:
        lines = []
        for score in block:
            total, tokens = total + score.log_probability, tokens + len(score.token_scores)
            line = f"{score.log_probability:.4f}\t{len(score.token_scores)}\t{score.perplexity:.4f}"
            if per_token:
                each = " ".join(f"{value:.4f}" for value in score.token_scores)
                line += f"\t{' '.join([*score.tokens, '</s>'])}\t{each}"
            lines.append(line)
            if score.attention is not None:
                rows = score.attention[1:] if link_input else score.attention[:-1]
                extras.write_attention(score._replace(attention=rows))
        yield lines
    if tokens:
        logger.info(f"Perplexity: {math.exp(-total / tokens):.2f} over {tokens:,} tokens")


def rescore_file(
    translator: "Translator", source: Path, n_best: Path, weight: float, encoding: str
) -> list[list[Entry]]:
    """Each source line's entries, best first."""
    lines = list(read_lines(source, encoding))
    ranked: list[list[Entry]] = [[] for _ in lines]
    entries = list(read_n_best(n_best, lines, encoding))
    for block in blocks_of(entries, _BATCHES_SORTED * translator.settings.batch_size):
        scores = translator.score([lines[e.sentence] for e in block], [e.text for e in block])
        for entry, score in zip(block, scores, strict=True):
            ranked[entry.sentence].append(entry.rescored(score.log_probability, weight))
    return [sorted(entries, key=lambda entry: -entry.score) for entries in ranked]
