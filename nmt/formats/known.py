"""Which module reads a file: by its extension, or else by how it begins."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from nmt.errors import UserError
from nmt.formats import jsonl, parquet, po, table, tmx, wmt, xliff
from nmt.formats.markup import read_xml_text
from nmt.formats.reading import Pair, Reading
from nmt.text.compression import plain_name
from nmt.text.lines import NotTextError

FORMATS: dict[str, ModuleType] = {
    **dict.fromkeys((".tsv", ".csv", ".txt"), table),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), jsonl),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf"), xliff),
    ".parquet": parquet,
    ".tmx": tmx,
    ".po": po,
}
_XML_ROOTS = {"tmx": tmx, "xliff": xliff, "dataset": wmt}
_ROOT = re.compile(r"\s*(?>(?:<!--.*?-->\s*|<[?!][^>]*>[\s\]>]*)*)<(?:\w+:)?(\w+)[\s>]", re.DOTALL)


def read_pairs(path: Path, reading: Reading) -> Iterator[Pair]:
    """The pairs of a file that holds both languages."""
    suffix = Path(plain_name(path)).suffix
    if suffix in FORMATS:
        return FORMATS[suffix].read(path, reading)
    if suffix in (".xlsx", ".xls", ".ods"):
        raise UserError(f"{path} is a spreadsheet. Save it as CSV.")
    if not path.is_file():  # a pipe, which can be read only once
        return table.read(path, reading)
    start, root = _beginning(path, reading.encoding)
    if root in _XML_ROOTS:
        return _XML_ROOTS[root].read(path, reading)
    # Prose has commas too, so under a strange extension only tabs make a table.
    if "\t" in start.strip().partition("\n")[0] or not (suffix or root):
        return table.read(path, reading)
    raise UserError(
        f"{path} is in an unknown format. The known ones are WMT's .xml and {', '.join(FORMATS)}. "
        "If it is one of those, rename it."
    )


def holds_pairs(path: Path) -> bool:
    """Whether a file in a folder is in a known format. Most XML, such as OPUS's links, is not."""
    suffix = Path(plain_name(path)).suffix
    if suffix == ".xml" and path.is_file():
        return _beginning(path, "latin1")[1] in _XML_ROOTS  # tags read the same in any encoding
    return suffix in FORMATS


def _beginning(path: Path, encoding: str) -> tuple[str, str]:
    """A file's first text, and the name of its root element if it has one."""
    with suppress(NotTextError):
        start = next(read_xml_text(path, encoding))
        return start, root[1] if (root := _ROOT.match(start)) else ""
    return "", ""
