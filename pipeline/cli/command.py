"""What every command does around its own work."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from nmt.errors import UserError
from pipeline.workspace.guard import STANDARD_STREAM, refuse_overwriting

_INPUTS = ("FILE", "SPEC", "SOURCE TARGET")  # what help shows for an option that names input
_SECTIONS: dict[str | None, tuple[str, ...]] = {}


def with_settings(*sections: str) -> Callable[[Any], Any]:
    """End a command's help with these sections' settings."""

    def note(function: Any) -> Any:
        _SECTIONS[function.__name__] = sections
        return function

    return note


class Command(TyperCommand):
    """A command that drops no input in silence, and writes over none."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if option.metavar in _INPUTS and given.count(option) > 1 and not option.multiple:
                raise UserError(f"{option.opts[0]} is given more than once. Give only one.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        def paths(*metavars: str) -> list[Path]:
            listed = (p for p in self.params if (p.name, p.metavar) != ("out", "DIR"))
            named = (p.name for p in listed if p.metavar in metavars)
            values = filter(None, (ctx.params[name] for name in named))
            return [Path(p) for v in values for p in (v if isinstance(v, list | tuple) else [v])]

        refuse_overwriting(paths(*_INPUTS, "DIR"), [STANDARD_STREAM, *paths("OUTFILE")])
        return super().invoke(ctx)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if sections := _SECTIONS.get(self.name):
            from pipeline.recipe.reference import describe_settings

            rows = [(f"{s.key}={s.default}", s.description) for s in describe_settings(sections)]
            with formatter.section("Settings for --set"):
                formatter.write_dl(rows)
