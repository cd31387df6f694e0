"""Training's log as an event file, for TensorBoard."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.summary import Summary


@contextmanager
def event_file(folder: Path) -> Iterator[Callable[[Mapping[str, float]], None]]:
    """Yield a function that adds a record. An earlier file goes, as it may be past a checkpoint."""
    for path in folder.glob("events.out.tfevents.*"):
        path.unlink()
    with closing(EventsWriter(str(folder.resolve() / "events"))) as writer:

        def add(record: Mapping[str, float]) -> None:
            values = [
                Summary.Value(
                    tag=key.replace("dev_", "dev/") if "dev_" in key else f"train/{key}",
                    simple_value=value,
                )
                for key, value in record.items()
                if key != "step"
            ]
            step, summary = int(record["step"]), Summary(value=values)
            writer.write_event(Event(wall_time=time.time(), step=step, summary=summary))
            writer.flush()

        yield add
