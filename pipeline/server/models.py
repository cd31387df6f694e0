"""The models that a server has, and which of them a request is for."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nmt.documents import html
from nmt.documents.filling import Filler
from nmt.documents.units import Source, Unreadable
from nmt.errors import UserError
from nmt.rare.glossary import Glossary
from nmt.text.languages import language_name, parse_tag
from nmt.translator import Translator
from pipeline.server.worker import Beams, Worker

if TYPE_CHECKING:
    from nmt.memory.store import Memory

_TOGETHER, _WAITING = 20_000, 2_000_000  # characters
_LINE_END = re.compile(r"\r\n?|\n")
_DETECTED_FROM = 1_000  # characters


class Served:
    def __init__(
        self,
        translator: Translator,
        glossary: Glossary | None = None,
        memory: "Memory | None" = None,
    ) -> None:
        self.frontend, self.beam = translator.frontend, translator.settings.beam
        self.source, self.target = self.frontend.langs
        by_count: dict[int, Translator] = {}

        def decode(lines: list[str], n_best: int) -> Beams:
            if n_best not in by_count:
                by_count[n_best] = translator.giving(n_best)
            return by_count[n_best].decode(lines, glossary, memory=memory)

        self._worker = Worker(decode, _TOGETHER, _WAITING)
        self._worker.submit(["Ready."]).result()  # what loads lazily is not a client's wait

    async def decode(self, lines: list[str], alternatives: int) -> Beams:
        n_best = min(1 + alternatives, self.beam)
        return await asyncio.wrap_future(self._worker.submit(lines, n_best))

    async def texts(self, texts: Sequence[str], alternatives: int) -> list[list[str]]:
        """Each text's translation, and then its different alternatives."""
        lines = [line for text in texts for line in _LINE_END.split(text)]
        found, results = iter(await self.decode(lines, alternatives)), []
        for text in texts:
            ended = [(next(found), end) for end in (*_LINE_END.findall(text), "")]
            ranks = range(max(len(beam) for beam, _ in ended))
            whole = ("".join(beam[k % len(beam)].text + end for beam, end in ended) for k in ranks)
            results.append(list(dict.fromkeys(whole)))
        return results

    async def pages(self, texts: Sequence[str]) -> list[list[str]]:
        """The same for HTML, which has no alternatives."""
        filler = Filler(lambda lines: [beam[0] for beam in self._worker.submit(lines).result()])

        def fill(text: str) -> list[str]:
            try:
                return [html.fill(Source(text, Path(), "utf-8"), self.frontend.langs, filler)]
            except Unreadable as error:
                raise UserError(f"The HTML {error}") from None

        return await asyncio.to_thread(lambda: list(map(fill, texts)))

    def familiarity(self, text: str) -> float:
        """The percentage of a text's words that were in the model's training sources."""
        tokens = self.frontend.source_tokenizer.tokenize(" ".join(text[:_DETECTED_FROM].split()))
        words = [token for token in tokens if any(map(str.isalpha, token))]
        known = sum(word in self.frontend.source_vocabulary for word in words)
        return round(100 * known / max(len(words), 1), 1)


class Models:
    def __init__(self, served: Sequence[Served]) -> None:
        self.served = served
        pairs = [(each.source, each.target) for each in served]
        if twice := next((pair for pair in pairs if pairs.count(pair) > 1), None):
            raise UserError(f"Two models translate {twice[0]} to {twice[1]}. Serve one of them.")
        # Clients offer a language only if it is listed, so each target has its own entry.
        self.languages: list[dict[str, Any]] = [
            {
                "code": code,
                "name": language_name(code),
                "targets": [t for s, t in pairs if s == code],
            }
            for code in dict.fromkeys(code for pair in pairs for code in pair)
        ]

    def between(self, source: str, target: str) -> list[Served]:
        """Those that could serve. A region is ignored, and the source may be `auto`."""
        if found := [
            each
            for each in self.served
            if _same(each.target, target) and (source == "auto" or _same(each.source, source))
        ]:
            return found
        known = ", ".join(f"{each.source} to {each.target}" for each in self.served)
        raise UserError(f"No model translates {source} to {target}. There is {known}.")


def _same(code: str, tag: str) -> bool:
    return code == tag or parse_tag(tag).code == parse_tag(code).code
