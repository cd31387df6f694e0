"""What all groups of settings share: frozen values, and errors that name the key."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from nmt.errors import UserError


class Section(BaseModel):
    """A group of settings. The string under each field is its description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate a user's values, raising a `UserError` with one line a mistake."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UserError("\n".join(map(cls._explain, error.errors()))) from None

    @classmethod
    def fields(cls, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
        """Every setting under this group, by its dotted key."""
        for name, field in cls.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
                yield from field.annotation.fields(f"{prefix}{name}.")
            else:
                yield prefix + name, field

    @classmethod
    def description(cls, key: str) -> str:
        """Read from the source when asked for: pydantic would do it at every start."""
        name, _, rest = key.partition(".")
        if rest:
            return cls.model_fields[name].annotation.description(rest)  # type: ignore[union-attr]
        body = ast.parse(inspect.getsource(cls)).body[0].body  # type: ignore[attr-defined]
        fields = (pair for pair in pairwise(body) if isinstance(pair[0], ast.AnnAssign))
        return next(text.value.value for field, text in fields if field.target.id == name)

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        key, value = ".".join(map(str, problem["loc"])), problem["input"]
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
        if problem["type"] != "extra_forbidden":
            return f"Setting {key} = {value!r}: {problem['msg']}."
        if isinstance(value, dict) and value:
            key += f".{next(iter(value))}"
        nearest = get_close_matches(key, dict(cls.fields()), n=1, cutoff=0.5)
        hint = f"Did you mean {nearest[0]}?" if nearest else "`nmt settings` lists them all."
        return f"Unknown setting {key}. {hint}"
