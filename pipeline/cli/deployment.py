"""Commands that take a trained model elsewhere."""

import logging
import re
from pathlib import Path
from typing import Annotated

from typer import Option

from nmt.errors import UserError
from pipeline.cli import loading, options
from pipeline.cli.command import with_settings

logger = logging.getLogger(__name__)
_KEY = "Require this as api_key. The variable keeps it out of the list of processes."
_ORIGIN = "A site whose pages may call, or at which a proxy serves this one. May be repeated."


def export(
    model: Annotated[list[Path], loading.models("Model folder.")],
    out: Annotated[Path, options.folder("Folder to write, which may be the model's own.", False)],
) -> None:
    """The folder runs on ONNX Runtime. It is checked against the model before it is written."""
    from pipeline import api

    if len(model) > 1:
        raise UserError("An ensemble cannot be exported. It runs on torch; or export one member.")
    api.export(model[0], out=out)
    logger.info(f"Exported to {out}")


@with_settings("device", "search", "restore", also=loading.FOR_MEMORIES)
def serve(
    model: Annotated[list[Path], loading.models("Model folder; repeat for more languages.")],
    host: Annotated[str, Option(help="Address to listen on.", metavar="ADDRESS")] = "127.0.0.1",
    port: Annotated[int, options.count("Port; 0 takes a free one.", min=0, max=65535)] = 5000,
    key: Annotated[str | None, Option(help=_KEY, envvar="NMT_API_KEY", metavar="TEXT")] = None,
    allow_origin: Annotated[list[str] | None, Option(help=_ORIGIN, metavar="URL")] = None,
    beam: loading.Beam = None,
    fast: loading.Fast = False,
    memory: loading.Memories = None,
    glossary: loading.Terms = None,
    keep: loading.Keep = None,
    settings: options.Set = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    from pipeline.server.access import Access
    from pipeline.server.listen import bind, listen
    from pipeline.server.models import Models, Served

    if key == "":
        raise UserError("The key is empty. Give one, or leave --key out.")
    if len(model) > 1 and (memory or glossary):
        raise UserError("A memory or glossary is for one pair of languages. Give one --model.")
    access = Access(key, list(map(_origin, allow_origin or ())))
    with bind(host, port) as listener:
        served = []
        for folder in model:
            translator = loading.load([folder], settings, {"beam": beam, "fast": fast or None})
            known = loading.open_memory(memory, translator, settings, encoding, [])
            terms = loading.read_terms(glossary, keep, translator, encoding)
            served.append(Served(translator, terms, known))
        listen(listener, Models(served), access)


def _origin(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+/?", url):
        raise UserError(f"--allow-origin {url}: name one site, as in https://example.org.")
    return url.lower().rstrip("/")
