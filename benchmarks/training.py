"""Training speed. Each toolkit's own log gives real target tokens, end symbols included."""

from statistics import median

from benchmarks import opennmt
from benchmarks.models import LOG_INTERVAL, SIZES, Training, bucket, steady_rate, train
from benchmarks.processes import GPU, seconds
from benchmarks.tables import print_comparison_header, print_rates, print_row, print_times
from benchmarks.workspace import Workspace

_VARIANTS: dict[str, dict[str, object]] = {
    "default": {},
    "float32": {"train.precision": "float32"},
    **({"uncaptured": {"train.capture": "false"}} if GPU else {}),
}


def measure(workspace: Workspace) -> None:
    """Tokens a second on matched models, against OpenNMT-py."""
    for name in workspace.sizes:
        _measure_size(workspace, name)


def _measure_size(workspace: Workspace, name: str) -> None:
    size, folder = SIZES[name], workspace.scratch / name
    folder.mkdir()
    steps = LOG_INTERVAL * (1 + workspace.scaled(29 if GPU else 3))
    text = workspace.training_text(size.corpus)
    data = bucket(text, size.words, folder / "ids")
    configuration = opennmt.prepare(text, opennmt.matching(size), folder / "opennmt")

    print_comparison_header(f"Training the {name} model", opennmt.NAME)
    first = train(data, size.settings, 1, folder / "first").run
    peer_first = opennmt.train(configuration, "-train_steps", 1).run
    print_times("Seconds to start, update once and save", seconds(first), seconds(peer_first))
    trials = (
        opennmt.train(configuration, "-train_steps", steps, "-model_dtype", precision)
        for precision in opennmt.PRECISIONS
    )
    peer = max(trials, key=steady_rate)
    for variant, changes in _VARIANTS.items():
        ours = train(data, size.settings | changes, steps, folder / variant)
        print_rates(f"Tokens a second, {variant}", steady_rate(ours), steady_rate(peer))
        if GPU:
            print_row("  seconds of warm-up and capture", _warm_up(ours), _warm_up(peer))


def _warm_up(training: Training) -> float:
    """How much sooner the updates would have ended, had all gone at the median rate."""
    usual = median(rate for rate, _ in training.intervals)
    return sum(spent * (1 - rate / usual) for rate, spent in training.intervals)
