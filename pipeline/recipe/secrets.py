"""Settings without the logins and queries of their URLs, which may be secret."""

import hashlib
import json
import re
from typing import Any

MASK = "***"


def mask_secrets(value: Any, login: str = f"{MASK}@", query: str = f"?{MASK}") -> Any:
    """Replace the login and the query of each URL in a JSON value."""
    if isinstance(value, dict):
        return {key: mask_secrets(item, login, query) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_secrets(item, login, query) for item in value]
    if isinstance(value, str):
        return re.sub(r"(://[^?]*)\?.*", rf"\1{query}", re.sub(r"(?<=://)[^/]*@", login, value))
    return value


def seal_secrets(value: Any) -> Any:
    """A value to store and compare: if it holds secrets, their mask and a hash that is slow."""
    if (masked := mask_secrets(value)) == value:
        return value
    secret, salt = (json.dumps(each).encode() for each in (value, masked))
    return {"masked": masked, "hash": hashlib.scrypt(secret, salt=salt, n=2**14, r=8, p=1).hex()}


def shown(sealed: Any) -> Any:
    return sealed.get("masked") if isinstance(sealed, dict) else sealed
