"""Work as the user sees it: progress, training's live log, and stopping it without loss."""

import json
import logging
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from nmt.text.lines import write_lines

if TYPE_CHECKING:  # the text stages never load torch
    from nmt.training.loop import Record, Trainer

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 30  # where standard error is no terminal, and so shows no bar


def write_blocks(paths: Sequence[Path], blocks: Iterable[Sequence[bytes]]) -> int:
    """Write each block's texts, one for each file, and return the number of lines."""
    count = 0
    bar = tqdm(desc=paths[0].name, unit=" lines", unit_scale=True, leave=False, disable=None)
    with bar, ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for texts in blocks:
            for file, text in zip(files, texts, strict=True):
                file.write(text)
            count += (lines := texts[0].count(b"\n"))
            bar.update(lines)
    return count


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turn a first Ctrl-C or SIGTERM into an event. A second one acts at once."""
    stop = threading.Event()
    with ExitStack() as earlier:

        def request_stop(*_: object) -> None:
            stop.set()
            earlier.close()

        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                earlier.callback(signal.signal, number, signal.signal(number, request_stop))
        yield stop


@contextmanager
def watching(trainer: "Trainer", log: Path) -> Iterator[Callable[["Record"], None]]:
    """Yield a function that shows each of the trainer's records, and appends it to `log`."""
    if not trainer.group.leads:
        yield lambda record: None
        return
    from pipeline.workspace.events import event_file

    progress, total = trainer.progress, trainer.total_steps
    log.parent.mkdir(parents=True, exist_ok=True)
    write_lines(log, map(json.dumps, progress.log))
    logger.info(_introduction(trainer) + f"\nMetrics go to {log}, and beside it for TensorBoard.")
    bar = tqdm(total=total, initial=progress.step, unit=" updates", disable=None, leave=False)
    shown_at = progress.seconds

    def report(record: "Record") -> None:
        nonlocal shown_at
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
        add_event(record)
        place = f"epoch {record['epoch']:.1f}"
        if "loss" not in record:
            bar.clear()
            logger.info(
                f"{place}: dev perplexity {record['dev_perplexity']:.2f}, "
                f"greedy BLEU {record['dev_bleu']:.2f}, exact {record['dev_exact']:.1f}%"
            )
            return
        status = f"loss {record['loss']:.3f}, {record['tokens_per_second']:,.0f} tokens/s"
        bar.set_description(place, refresh=False)
        bar.set_postfix_str(status, refresh=False)
        bar.update(progress.step - bar.n)
        if bar.disable and progress.seconds - shown_at > _SECONDS_BETWEEN_LINES:
            shown_at = progress.seconds
            left = tqdm.format_interval(progress.seconds * (total / progress.step - 1))
            logger.info(f"{place}: {status}, {left} left")

    try:
        with bar, event_file(log.parent) as add_event:
            for record in progress.log:
                add_event(record)
            yield report
    except KeyboardInterrupt:
        logger.info(f"Stopped after update {progress.step:,}. The same command carries on.")
        raise
    if progress.step < total:
        logger.info(f"Stopped early: no gain in {trainer.selection.stalls} validations.")


def _introduction(trainer: "Trainer") -> str:
    weights = sum(parameter.numel() for parameter in trainer.model.parameters())
    precision = str(trainer.update.dtype).removeprefix("torch.")
    resumed = f", carrying on from {trainer.progress.step:,}" if trainer.progress.step else ""
    return (
        f"Training {weights:,} weights on {trainer.device} in {precision}: "
        f"{trainer.total_steps:,} updates{resumed}."
    )
