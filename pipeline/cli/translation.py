"""Commands that use a trained model."""

import logging
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NamedTuple, TextIO

from typer import Option

from nmt.align.links import format_links
from nmt.documents.files import Document, document_format, translate_document
from nmt.errors import UserError
from nmt.frontend import MAX_TOKENS, adopt_tokens
from nmt.line.checks import Check, describe_failures
from nmt.rare.attention import format_attention
from nmt.rare.restore import format_trace
from nmt.results import Score, Translation, format_match
from nmt.search.nbest import Entry, read_n_best
from nmt.text.lines import (
    MAX_LINE_LENGTH,
    display_name,
    read_blocks,
    read_lines,
    read_parallel,
    single_spaced,
)
from nmt.translator import Translator
from pipeline.cli import loading, options
from pipeline.cli.command import with_settings
from pipeline.cli.options import count, file, flag, opened, output, print_lines
from pipeline.workspace.guard import STANDARD_STREAM
from pipeline.workspace.outputs import output_file
from pipeline.workspace.parallel import blocks_of

logger = logging.getLogger(__name__)
_BATCHES_SORTED = 32  # lines for this many batches are sorted by length together
_WIDEST_MATRIX = 2 * MAX_TOKENS  # source tokens; a line's attention grows with their square
_COPIED = (
    f"over the limit of {MAX_LINE_LENGTH:,} characters, so copied unchanged. "
    "The rest was translated."
)
_NO_MATRIX = (
    f"over the limit of {_WIDEST_MATRIX:,} tokens, so its attention is []. "
    "--links has no such limit."
)
_LEFT = "left as it was, since the translation would have broken its markup or placeholders."

Models = Annotated[list[Path], loading.models("Model folder; repeat for an ensemble.")]
Source = Annotated[Path, file("Raw source text.")]
BatchSize = Annotated[int | None, count("Sentences at a time (search.batch_size).")]
Attention = Annotated[Path | None, output("Write attention weights, a JSON line each.")]
Links = Annotated[Path | None, output("Write each token's most attended word, as i-j.")]


@with_settings("device", "search", "restore", also=loading.FOR_MEMORIES)
def translate(
    model: Models,
    file: options.Text = options.STDIN,
    out: Annotated[Path | None, output("File to write; standard output if left out.")] = None,
    beam: loading.Beam = None,
    batch_size: BatchSize = None,
    n_best: Annotated[int | None, count("Print N translations a line, Moses style.")] = None,
    fast: loading.Fast = False,
    memory: loading.Memories = None,
    glossary: loading.Terms = None,
    keep: loading.Keep = None,
    keep_markers: Annotated[bool, flag("--keep-markers", "Print unrestored tokens.")] = False,
    attention: Attention = None,
    links: Links = None,
    trace: options.Trace = None,
    confidence: Annotated[Path | None, output("Write each line's confidence, 0 to 100.")] = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """A FILE named .po, .pot, .xlf, .xliff, .html or .md comes out as the same document."""
    if keep_markers and (memory or glossary or keep or trace):
        raise UserError(
            "--keep-markers restores nothing, so it takes no --memory, --glossary, --keep or "
            "--trace."
        )
    if document_format(file) and (n_best or keep_markers or attention or links):
        raise UserError(
            f"{file} is a document, so it takes no --n-best, --keep-markers, --attention or "
            "--links. To translate it line by line, give it on standard input."
        )
    out = None if out == STANDARD_STREAM else out
    search = {"beam": beam, "batch_size": batch_size, "n_best": n_best, "fast": fast or None}
    translator = loading.load(model, settings, search, attention or links)
    extras = attention, links, trace, confidence
    outputs = [STANDARD_STREAM, out, *extras]
    known = loading.open_memory(memory, translator, settings, encoding, outputs)
    terms = loading.read_terms(glossary, keep, translator, encoding)
    with ExitStack() as stack:
        text = stack.enter_context(output_file(out)) if out else sys.stdout.buffer
        others = (stack.enter_context(opened(path)) for path in extras)
        streams = _Streams(text, *others)
        if document_format(file):
            document = translate_document(translator, file, terms, memory=known, encoding=encoding)
            faults = _write_document(document, streams)
        else:
            decode = partial(translator.decode, glossary=terms, memory=known, whole=keep_markers)
            size = _BATCHES_SORTED * translator.settings.batch_size
            blocks = (
                x for arrived in read_blocks(file, encoding) for x in blocks_of(arrived, size)
            )
            listed = n_best is not None or translator.settings.n_best > 1
            faults = _write_lines(blocks, decode, streams, listed, keep_markers)
    if messages := [
        f"{display_name(file)}, line {', '.join(map(str, numbers[:10]))}: {fault}"
        for fault, numbers in faults.items()
        if numbers
    ]:
        raise UserError("\n".join(messages))


class _Streams(NamedTuple):
    text: BinaryIO
    attention: TextIO | None
    links: TextIO | None
    trace: TextIO | None
    confidence: TextIO | None

    def note(self, results: Sequence[tuple[int, Translation]]) -> None:
        """Tell of some best translations, each with its line's number."""
        failed: dict[int, set[Check]] = {}
        for number, best in results:
            failed.setdefault(number, set()).update(best.failed)
            if self.trace:
                self.trace.writelines(f"{r}\n" for r in format_trace(number, best.replacements))
                self.trace.writelines(f"{r}\n" for r in format_match(number, best))
        for message in describe_failures(failed):
            logger.warning(message)


def _write_lines(
    blocks: Iterable[list[str]],
    decode: Callable[[list[str]], list[list[Translation]]],
    streams: _Streams,
    listed: bool,
    markers: bool,
) -> dict[str, list[int]]:
    """Give the numbers of the lines that have each fault."""
    number, faults = 0, {_COPIED: list[int](), _NO_MATRIX: []}
    for lines in blocks:
        printed, best = [], []
        for line, found in zip(lines, decode(lines), strict=True):
            for each in found:
                text = " ".join(each.tokens) if markers and each.tokens else each.text
                entry = Entry(number, text, f"NMT= {each.log_probability:.4f}", each.score)
                printed.append(str(entry) if listed else text)
                _write_alignment(each, streams.attention, streams.links)
            best.append((number := number + 1, found[0]))
            if len(line) > MAX_LINE_LENGTH:
                faults[_COPIED].append(number)
            if streams.attention and len(found[0].source) > _WIDEST_MATRIX:
                faults[_NO_MATRIX].append(number)
        print_lines(printed, streams.text)
        streams.note(best)
        if streams.confidence:
            streams.confidence.writelines(f"{each.confidence:.0f}\n" for _, each in best)
    return faults


def _write_document(document: Document, streams: _Streams) -> dict[str, list[int]]:
    streams.text.write(document.content)
    streams.note([(each.line, each.translation) for each in document.outcomes if each.written])
    written = sum(each.written for each in document.outcomes)
    approved = sum(each.written and each.translation.approved for each in document.outcomes)
    known = f", {approved:,} of them from the memory" * bool(approved)
    logger.info(f"Translated {written:,} passage{'s' * (written != 1)}{known}.")
    for line, source, translation, filled in document.outcomes if streams.confidence else ():
        passage = f"line {line}: {single_spaced(source)}"
        print(f"{translation.confidence * filled:.0f}\t{passage}", file=streams.confidence)
    left = [each for each in document.outcomes if not each.written]
    if lines := sorted({each.line for each in left}):
        logger.warning(f"Line {', '.join(map(str, lines))}: {_LEFT}")
    return {_COPIED: [each.line for each in left if len(each.source) > MAX_LINE_LENGTH]}


@with_settings("device", "search.batch_size", "search.fast")
def score(
    source: Source,
    target: Annotated[Path, file("Its translations.")],
    model: Models,
    batch_size: BatchSize = None,
    per_token: Annotated[bool, flag("--per-token", "Add the tokens and their scores.")] = False,
    tokenized: Annotated[bool, flag("--tokenized", "Keep tokenized text's positions.")] = False,
    attention: Attention = None,
    links: Links = None,
    link_input: Annotated[
        bool, flag("--link-input", "Credit a step's attention to the word it reads.")
    ] = False,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    translator = loading.load(model, settings, {"batch_size": batch_size}, attention or links)
    pairs = list(read_parallel(source, target, encoding=encoding))  # unequal files fail at once
    total, tokens = 0.0, 0
    with opened(attention) as weights, opened(links) as linked:
        for block in blocks_of(pairs, _BATCHES_SORTED * translator.settings.batch_size):
            scores = _score_pairs(translator, block, tokenized)
            print_lines(_format_score(each, per_token) for each in scores)
            for each in scores:
                total, tokens = total + each.log_probability, tokens + len(each.token_scores)
                if each.attention is not None:
                    rows = each.attention[1:] if link_input else each.attention[:-1]
                    _write_alignment(each._replace(attention=rows), weights, linked)
    if tokens:
        logger.info(f"Perplexity: {math.exp(-total / tokens):.2f} over {tokens:,} tokens")


@with_settings("device", "search.batch_size", "search.fast")
def rescore(
    source: Source,
    n_best: Annotated[Path, file("Another system's n-best list, in Moses' format.")],
    model: Models,
    weight: Annotated[float, Option(help="The model's share of the score.", min=0, max=1)] = 0.5,
    best: Annotated[bool, flag("--best", "Print only each line's best text.")] = False,
    batch_size: BatchSize = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    lines = list(read_lines(source, encoding))
    entries = list(read_n_best(n_best, lines, encoding))
    translator = loading.load(model, settings, {"batch_size": batch_size})
    ranked: list[list[Entry]] = [[] for _ in lines]
    for block in blocks_of(entries, _BATCHES_SORTED * translator.settings.batch_size):
        scores = translator.score([lines[e.sentence] for e in block], [e.text for e in block])
        for entry, each in zip(block, scores, strict=True):
            ranked[entry.sentence].append(entry.rescored(each.log_probability, weight))
    for entries in ranked:
        entries.sort(key=lambda entry: -entry.score)
        print_lines([entries[0].text if entries else ""] if best else map(str, entries))


def _score_pairs(translator: Translator, pairs: list[Any], tokenized: bool) -> list[Score]:
    (sources, targets), frontend = zip(*pairs, strict=True), translator.frontend
    if not tokenized:
        return translator.score(sources, targets)
    return translator.score_tokens(
        adopt_tokens(sources, frontend.source_tokenizer, frontend.source_vocabulary),
        adopt_tokens(targets, frontend.target_tokenizer, frontend.target_vocabulary),
    )


def _format_score(score: Score, per_token: bool) -> str:
    line = f"{score.log_probability:.4f}\t{len(score.token_scores)}\t{score.perplexity:.4f}"
    if not per_token:
        return line
    each = " ".join(f"{value:.4f}" for value in score.token_scores)
    return f"{line}\t{' '.join([*score.tokens, '</s>'])}\t{each}"


def _write_alignment(
    result: Translation | Score, attention: TextIO | None, links: TextIO | None
) -> None:
    if attention:
        weights = result.attention if len(result.source) <= _WIDEST_MATRIX else None
        print("[]" if weights is None else format_attention(weights), file=attention)
    if links:
        print(format_links(result.links), file=links)
