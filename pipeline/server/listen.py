"""Run the server until it is told to stop."""

import logging
import signal
import socket
from ipaddress import ip_address

import uvicorn

from nmt.errors import UserError
from pipeline.server.access import Access
from pipeline.server.app import application
from pipeline.server.models import Models

logger = logging.getLogger(__name__)
_LAST_SECONDS = 30  # for the requests that are under way


def bind(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}.") from None
    # Only for a socket that is known to be TCP does asyncio send small replies at once.
    return socket.socket(family, kind, protocol, listener.detach())


def listen(listener: socket.socket, models: Models, access: Access) -> None:
    host, port, *_ = listener.getsockname()
    access = access._replace(local=ip_address(host).is_loopback)
    config = uvicorn.Config(
        application(models, access),
        log_level="critical",  # its other lines may quote a request
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_LAST_SECONDS,
    )
    server = uvicorn.Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn passes them on, once it has stopped
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    if not (access.local or access.key):
        logger.warning("Anyone who can reach this machine can use the server. --key limits that.")
    pairs = ", ".join(f"{each.source} to {each.target}" for each in models.served)
    logger.info(f"Serving {pairs} at http://{f'[{host}]' if ':' in host else host}:{port}")
    server.run([listener])
    logger.info("Stopped.")
