"""Parquet files, and the Arrow tables that they and the Hub's data sets are read as."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.formats.columns import choose_columns, field_text
from nmt.formats.reading import Pair, Reading
from nmt.text.compression import check_expansion
from nmt.text.lines import read_bytes

BATCH_ROWS = 10_000


def read(path: Path, reading: Reading) -> Iterator[Pair]:
    import pyarrow.parquet

    # Parquet is read from its end, so a compressed file cannot be streamed.
    source = path if path.suffix.lower() == ".parquet" else BytesIO(b"".join(read_bytes(path)))
    try:
        with pyarrow.parquet.ParquetFile(source) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_expansion(path, path.stat().st_size, sum(g.total_byte_size for g in groups))
            batches = file.iter_batches(BATCH_ROWS)
            yield from read_arrow(map(pyarrow.table, batches), reading, str(path))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not Parquet, or is damaged or cut short: {error}") from None


def read_arrow(tables: Iterable[Any], reading: Reading, where: str) -> Iterator[Pair]:
    for nested in tables:
        table = nested.flatten()
        source, target = (
            map(field_text, zip(*(table.column(i).to_pylist() for i in side), strict=True))
            for side in choose_columns(table.column_names, reading, where)
        )
        yield from zip(source, target, strict=True)
