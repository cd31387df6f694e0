"""Language codes as people write them."""

import re

from nmt.errors import UserError


def language_code(tag: str) -> str:
    """The bare lower-case language of a tag: `EN`, `en-US` and `en_GB` all give `en`."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", tag):
        raise UserError(f"{tag!r} is not a language code. Use one such as en or fr.")
    return re.split(r"[-_]", tag)[0].lower()
