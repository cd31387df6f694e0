"""Recurrent neural machine translation. `Translator` is the way in."""

from typing import TYPE_CHECKING, Any

from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.translator import Translator

__all__ = ["Translator", "UserError"]


def __getattr__(name: str) -> Any:
    # Exported lazily, so that the text tools start without torch.
    if name == "Translator":
        from nmt.translator import Translator

        return Translator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
