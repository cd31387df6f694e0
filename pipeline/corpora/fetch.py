"""Files from the web, kept in a cache that only whole downloads enter."""

import hashlib
import logging
import os
import zipfile
from collections import deque
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from nmt.errors import UserError
from nmt.text.lines import read_bytes

TIMEOUT_SECONDS = 30
RETRIES = 2

log = logging.getLogger(__name__)


def is_url(spec: str) -> bool:
    return spec.lower().startswith(("http://", "https://"))


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NMT_CACHE") or user_cache_path("nmt-pipeline")).expanduser()


def fetch(url: str, checksum: str | None = None) -> Path:
    """Download `url` unless it is cached. `checksum` is written like `md5:HEX`."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        # The file keeps its name, which tells its format.
        name = PurePosixPath(unquote(urlsplit(url).path)).name.lstrip(".") or "download"
        folder = cache_folder() / "downloads" / hashlib.sha256(url.encode()).hexdigest()[:16]
        cache = pooch.Pooch(folder, "", {name: checksum}, {name: url}, retry_if_failed=RETRIES)
        return Path(cache.fetch(name, downloader=_download))
    except requests.HTTPError as error:
        reason = str(error).partition(" for url")[0]
    except requests.Timeout:
        reason = f"no answer in {TIMEOUT_SECONDS} seconds"
    except requests.exceptions.SSLError:
        reason = "the server's certificate is not trusted"
    except requests.RequestException:
        reason = "the connection failed or broke off"
    except ValueError as error:
        reason = str(error).partition(". ")[0]
    raise UserError(
        f"Could not download {url}: {reason}. Check the address, or fetch it and name the file."
    )


def _download(url: str, destination: str, cache: Any) -> None:
    import pooch
    from tqdm import tqdm

    log.info("Downloading %s", url)
    with tqdm(total=1, unit="B", unit_scale=True, leave=False, disable=None) as bar:
        http = pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)
        http(url, destination, cache)
    # A server that states no length can stop early unnoticed, unless the format shows it.
    if urlsplit(url).path.lower().endswith(".zip") and not zipfile.is_zipfile(destination):
        raise ValueError("it is not a whole zip file")
    try:
        deque(read_bytes(Path(destination)), maxlen=0)
    except UserError:
        raise ValueError("it is damaged or cut short") from None
