"""A document's file in, and the translated file's bytes out."""

import codecs
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nmt.documents.filling import Filler, Outcome
from nmt.documents.units import Source, Unreadable
from nmt.errors import UserError
from nmt.rare.glossary import Glossary
from nmt.results import Translation
from nmt.text.compression import plain_name
from nmt.text.lines import declared_encoding, decode, read_bytes, text_encoding

if TYPE_CHECKING:
    from nmt.memory.store import Memory
    from nmt.translator import Translator

MAX_BYTES = 100_000_000
FORMATS = {
    **dict.fromkeys((".po", ".pot"), "po"),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf"), "xliff"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
_LINES_AT_ONCE = 2_048


class Document(NamedTuple):
    content: bytes
    outcomes: list[Outcome]  # in the order of the file


def document_format(path: Path) -> str | None:
    return FORMATS.get(Path(plain_name(path)).suffix)


def translate_document(
    translator: "Translator",
    file: str | Path,
    glossary: Glossary | None = None,
    *,
    memory: "Memory | None" = None,
    encoding: str = "utf-8",
) -> Document:
    """`encoding` is for a file that declares none. The result has the encoding of the file."""
    path = Path(file)
    if not (kind := document_format(path)):
        raise UserError(f"{path} is no document. The known ones are {', '.join(FORMATS)}.")
    module, content = import_module(f"nmt.documents.{kind}"), bytearray()
    for block in read_bytes(path):
        content += block
        if len(content) > MAX_BYTES:
            raise UserError(f"{path} has over {MAX_BYTES:,} bytes. Split it.")
    declared = module.DECLARATION and declared_encoding(path, module.DECLARATION)
    encoding = declared or encoding
    text = "".join(decode([bytes(content)], str(path), encoding, bool(declared)))
    filler = Filler(
        _in_blocks(lambda lines: translator.decode(lines, glossary, memory=memory)),
        lambda text: memory and translator.recall(memory).approved(text),
    )
    try:
        text = module.fill(Source(text, path, encoding), translator.frontend.langs, filler)
    except Unreadable as error:
        raise UserError(f"{path} {error}") from None
    outcomes = sorted(filler.outcomes, key=lambda outcome: outcome.line)
    if kind == "po":
        return Document(module.encoded(text), outcomes)
    mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
    codec = text_encoding(_MARKS.get(mark, encoding)).codec_info.name
    return Document(mark + text.encode(codec, "xmlcharrefreplace"), outcomes)


def _in_blocks(
    decode: Callable[[list[str]], list[list[Translation]]],
) -> Callable[[list[str]], list[Translation]]:
    def best(lines: list[str]) -> list[Translation]:
        starts = range(0, len(lines), _LINES_AT_ONCE)
        return [found[0] for at in starts for found in decode(lines[at : at + _LINES_AT_ONCE])]

    return best
