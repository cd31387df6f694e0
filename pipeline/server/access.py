"""Who may call the server. A browser lets any site's page send requests, even to loopback."""

import hmac
from collections.abc import Collection
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request


class Access(NamedTuple):
    key: str | None = None
    origins: Collection[str] = ()  # other sites whose pages may call
    local: bool = True  # whether it listens on loopback alone

    def check_caller(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A site can point its own name at loopback, and its page then counts as one of ours.
        names = {"localhost", *map(_host_name, self.origins)}
        if self.local and not (_host_name(f"//{host}") in names or _is_address(host)):
            raise HTTPException(403, "This host name is not allowed. Name it with --allow-origin.")
        if origin and origin.partition("://")[2] != host and origin not in self.origins:
            raise HTTPException(403, "Other sites may not call. Name this one with --allow-origin.")

    def check_key(self, given: str | None) -> None:
        if self.key and not hmac.compare_digest(self.key.encode(), (given or "").encode()):
            raise HTTPException(403, "Invalid API key")


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or "?"
    except ValueError:
        return "?"


def _is_address(host: str) -> bool:
    try:
        return bool(ip_address(_host_name(f"//{host}")))
    except ValueError:
        return False
