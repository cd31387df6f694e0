"""The routes. Nothing that a client sends is ever logged."""

import logging
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nmt.errors import UserError
from nmt.line.checks import FAULTS
from nmt.text.marks import shown
from pipeline.server.access import Access
from pipeline.server.models import Models, Served
from pipeline.server.worker import Busy

logger = logging.getLogger(__name__)
MAX_CHARACTERS = 100_000  # in a request
MAX_EXPLAINED = 500
_MAX_BYTES = 12 * MAX_CHARACTERS + 10_000  # a form may spell a character in twelve
_PAGE = {"": "text/html", "page.js": "text/javascript", "page.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Text(BaseModel):
    q: str | list[str]
    api_key: str | None = None

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class _Order(_Text):
    source: str = Field(max_length=40)
    target: str = Field(max_length=40)
    format: Literal["text", "html", ""] | None = None
    alternatives: int = Field(0, ge=0)


Body = TypeVar("Body", bound=_Text)


def application(models: Models, access: Access) -> Starlette:
    async def read(request: Request, kind: type[Body], limit: int = MAX_CHARACTERS) -> Body:
        if "json" in request.headers.get("content-type", ""):
            body = kind.model_validate_json(await request.body())
        else:
            async with request.form(max_files=0, max_part_size=_MAX_BYTES) as form:
                body = kind.model_validate(dict(form))
        access.check_key(body.api_key)
        if max(sum(map(len, body.texts)), len(body.texts)) > limit:
            raise UserError(f"A request may have {limit:,} characters. Send fewer at a time.")
        return body

    def choose(order: _Order) -> Served:
        first, *others = found = models.between(order.source, order.target)
        text = " ".join(order.texts)
        return max(found, key=lambda each: each.familiarity(text)) if others else first

    async def translate(request: Request) -> Any:
        order = await read(request, _Order)
        model, texts = choose(order), order.texts
        is_html = order.format == "html"
        found = await (model.pages(texts) if is_html else model.texts(texts, order.alternatives))
        fields: dict[str, list[Any]] = {"translatedText": [best for best, *_ in found]}
        if order.alternatives:
            fields["alternatives"] = [others for _, *others in found]
        if order.source == "auto":
            fields["detectedLanguage"] = [_detected(model, " ".join(texts))] * len(texts)
        return {key: x[0] if isinstance(order.q, str) else x for key, x in fields.items()}

    async def detect(request: Request) -> Any:
        text = " ".join((await read(request, _Text)).texts)
        found = (_detected(each, text) for each in {m.source: m for m in models.served}.values())
        return sorted(found, key=lambda each: -each["confidence"])

    async def explain(request: Request) -> Any:
        order = await read(request, _Order, MAX_EXPLAINED)
        line = " ".join(" ".join(order.texts).splitlines())
        ((best, *others),) = await choose(order).decode([line], order.alternatives)
        weights = best.attention
        return {
            "translatedText": best.text,
            "alternatives": list(dict.fromkeys(x.text for x in others if x.text != best.text)),
            "confidence": round(best.confidence),
            "faults": [FAULTS[check] for check in best.failed],
            "source": list(map(shown, best.source)),
            "output": best.restored_tokens(),
            "attention": None if weights is None else weights.astype(float).round(3).tolist(),
            "replacements": [
                {
                    "marker": each.marker,
                    "source": shown(each.source_word or ""),
                    "text": " ".join(map(shown, each.tokens)),
                    "method": each.method,
                }
                for each in best.replacements
            ],
        }

    def route(path: str, answer: Callable[[Request], Awaitable[Any]], method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                access.check_caller(request)
                found = await answer(request)
            except Exception as error:
                return _refusal(request, error)
            return found if isinstance(found, Response) else JSONResponse(found, headers=_HEADERS)

        return Route(f"/{path}", endpoint, methods=[method])

    def fixed(path: str, value: Callable[[], Any]) -> Route:
        async def answer(request: Request) -> Any:
            return value()

        return route(path, answer, "GET")

    def page(name: str) -> Route:
        content = (files(__package__) / "page" / (name or "index.html")).read_bytes()
        return fixed(name, lambda: Response(content, 200, _HEADERS, _PAGE[name]))

    limits = {"keyRequired": bool(access.key), "charLimit": MAX_CHARACTERS}
    routes = [
        *(route(each.__name__, each, "POST") for each in (translate, detect, explain)),
        fixed("languages", lambda: models.languages),
        fixed("health", lambda: {"status": "ok"}),
        fixed("frontend/settings", lambda: limits),
        *map(page, _PAGE),
    ]
    cors = Middleware(CORSMiddleware, list(access.origins), allow_methods=["GET", "POST"])
    return Starlette(
        routes=routes,
        middleware=[cors] if access.origins else [],
        exception_handlers={HTTPException: _refusal},
        max_body_size=_MAX_BYTES,
    )


def _detected(model: Served, text: str) -> dict[str, Any]:
    return {"confidence": model.familiarity(text), "language": model.source}


def _refusal(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case ValidationError():
            first = error.errors()[0]
            field = f"{first['loc'][0]}: " if first["loc"] else ""
            status, message = 400, f"Invalid request: {field}{first['msg']}"
        case UserError() | ClientDisconnect():
            status, message = 400, str(error)
        case Busy():
            status, message = 429, "Too much text is waiting. Try again shortly."
        case _:  # its message may quote the text
            logger.error(f"A request failed with {type(error).__name__}.")
            status, message = 500, "The server failed on this request."
    return JSONResponse({"error": message}, status, _HEADERS)
