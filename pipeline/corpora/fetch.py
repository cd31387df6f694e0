"""Files from the web, kept in a cache that only whole downloads enter.

A URL's login and query may be secrets. Libraries repeat a URL in their errors, so none of their
words are passed on, and only the request itself is given the whole of it.
"""

import hashlib
import logging
import os
import re
import zipfile
from collections import deque
from functools import partial
from http.client import responses
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from nmt.errors import UserError
from nmt.text.compression import BLOCK_BYTES, DamagedError, check_expansion, decompress

TIMEOUT_SECONDS = 30
RETRIES = 2

log = logging.getLogger(__name__)


def is_url(spec: str) -> bool:
    return bool(re.match(r"\s*[a-zA-Z][\w+.-]+://", spec))


def public(spec: str) -> str:
    """A corpus's name as it may be shown: a URL without its login, query and fragment."""
    if not is_url(spec):
        return spec
    scheme, _, rest = spec.strip().partition("://")
    host, path, *_ = re.split(r"(/[^?#]*|(?=[?#])|$)", rest, maxsplit=1)
    host = host.rpartition("@")[2]
    # A password with a bare `/`, `?` or `#` in it runs on past what looks like the host.
    sound = re.fullmatch(r"([\w.-]+|\[[\w:.]+\])(:\d+)?", host)
    hidden = not sound or re.search(r"@[\w.-]+\.[a-z]+[:/]|@[\d.]{7,}[:/]|@localhost", path)
    return f"{scheme}://{'***' if hidden else host + path}"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NMT_CACHE") or user_cache_path("nmt-pipeline")).expanduser()


def fetch(url: str, checksum: str | None = None) -> Path:
    """Download `url` unless it is cached. `checksum` is written like `md5:HEX`."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    shown = public(url)
    reason = "it is not a valid http or https address, with any signs in its login percent-encoded"
    try:
        # The file keeps its name, which tells its format. The query may choose its content.
        name = PurePosixPath(unquote(urlsplit(url).path)).name.lstrip(".") or "download"
        key = hashlib.sha256(re.sub(r"(://[^/:]*):[^/]*@", r"\1@", url, count=1).encode())
        folder = cache_folder() / "downloads" / key.hexdigest()[:16]
        cache = pooch.Pooch(folder, "", {name: checksum}, {name: shown}, retry_if_failed=RETRIES)
        if not shown.endswith("***"):
            return Path(cache.fetch(name, downloader=partial(_download, url)))
    except requests.HTTPError as error:
        reason = f"{error.args[0]} {responses.get(error.args[0], '')}"
    except requests.Timeout:
        reason = f"no answer in {TIMEOUT_SECONDS} seconds"
    except requests.exceptions.SSLError:
        reason = "the server's certificate is not trusted"
    except _CutShortError:
        reason = "it is damaged or cut short"
    except ValueError as error:
        if checksum and "hash of downloaded file" in str(error):
            reason = "its checksum does not match"
    except requests.RequestException:
        reason = "the connection failed or broke off"
    raise UserError(
        f"Could not download {shown}: {reason}. Check the address, or fetch it and name the file."
    )


class _CutShortError(ValueError):
    """pooch tries again after a `ValueError`."""


def _download(url: str, shown: str, destination: str, cache: Any) -> None:
    import requests
    from tqdm import tqdm

    log.info("Downloading %s", shown)
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if not response.ok:
            raise requests.HTTPError(response.status_code)
        length = int(response.headers.get("Content-Length", 0))
        bar = tqdm(total=length, unit="B", unit_scale=True, leave=False, disable=None)
        with Path(destination).open("wb") as file, bar:
            for block in response.iter_content(BLOCK_BYTES):
                bar.update(file.write(block))
                if "Content-Encoding" in response.headers and length:
                    check_expansion(shown, length, file.tell())
    # A server that states no length can stop early unnoticed, unless the format shows it.
    if shown.lower().endswith(".zip") and not zipfile.is_zipfile(destination):
        raise _CutShortError
    try:
        deque(decompress(Path(destination)), maxlen=0)
    except DamagedError:
        raise _CutShortError from None
    except UserError as error:
        raise UserError(str(error).replace(destination, shown)) from None
