"""Recurrent neural machine translation. `Translator` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.documents.files import translate_document
    from nmt.memory.store import Memory
    from nmt.rare.glossary import Glossary
    from nmt.results import Match, Score, Translation
    from nmt.translator import Translator

__all__ = [
    "Glossary",
    "Match",
    "Memory",
    "Score",
    "Translation",
    "Translator",
    "UserError",
    "translate_document",
]

# Exported lazily, so that the text tools start without torch.
_HOMES = {
    "Glossary": "nmt.rare.glossary",
    "Match": "nmt.results",
    "Memory": "nmt.memory.store",
    "Score": "nmt.results",
    "Translation": "nmt.results",
    "Translator": "nmt.translator",
    "translate_document": "nmt.documents.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
