"""Language codes as people write them."""

import re
from collections.abc import Iterable

from nmt.errors import UserError


def language_code(tag: str) -> str:
    """The bare lower-case language of a tag: `EN`, `en-US` and `en_GB` all give `en`."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", tag):
        raise UserError(f"{tag!r} is not a language code. Use one such as en or fr.")
    return re.split(r"[-_]", tag)[0].lower()


def language_pair(tags: Iterable[str]) -> tuple[str, str]:
    """The source's and the target's code, which name their files and so must differ."""
    source, target = map(language_code, tags)
    if source == target:
        raise UserError(f"Both languages are {source}. Name two different languages.")
    return source, target
