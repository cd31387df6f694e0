"""Tables that print each row as soon as it is measured."""

from benchmarks.processes import GPU, Figure


def print_header(title: str, *columns: str) -> None:
    print()
    print_row(title, *columns)
    print_row("-" * len(title), *("-" * len(column) for column in columns))


def print_row(label: str, *cells: str | float) -> None:
    print(f"{label:48}" + "".join(f"{_text(cell):>13}" for cell in cells).rstrip(), flush=True)


def print_comparison_header(title: str, peer: str) -> None:
    device = ["nmt GPU MB", "peer GPU MB"] if GPU else []
    print_header(title, "nmt", peer, "times faster", "nmt MB", "peer MB", *device)


def print_rates(label: str, ours: Figure, peer: Figure) -> None:
    print_row(label, ours.value, peer.value, ours.value / peer.value, *_memory(ours, peer))


def print_times(label: str, ours: Figure, peer: Figure) -> None:
    print_row(label, ours.value, peer.value, peer.value / ours.value, *_memory(ours, peer))


def _memory(*figures: Figure) -> list[float]:
    device = [figure.run.device_megabytes for figure in figures if GPU]
    return [round(each) for each in (*(figure.run.megabytes for figure in figures), *device)]


def _text(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if isinstance(cell, int) or cell >= 100 else f"{cell:.2f}"
