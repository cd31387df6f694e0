"""What every command does around its own work."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from nmt.errors import UserError
from pipeline.workspace.guard import STANDARD_STREAM, refuse_overwriting

_INPUTS = ("FILE", "SPEC", "SOURCE TARGET")  # what help shows for an option that names input
_SHOWN: dict[str | None, Sequence[str]] = {}
_ACCEPTED: dict[str | None, Sequence[str]] = {}


def with_settings(*sections: str, also: Sequence[str] = ()) -> Callable[[Any], Any]:
    """The keys and sections that a command acts on. Its help ends with all but `also`."""

    def note(function: Any) -> Any:
        _SHOWN[function.__name__], _ACCEPTED[function.__name__] = sections, (*sections, *also)
        return function

    return note


def refuse_idle(
    command: str | None, settings: Sequence[str] | None, accepted: Sequence[str]
) -> None:
    """Refuse a setting that the command would ignore. A misspelt key is explained later."""
    from pipeline.recipe import Recipe, by_key, parse_assignment

    for key in by_key(dict(map(parse_assignment, settings or ()))):
        if key in dict(Recipe.fields()) and not {key, key.partition(".")[0]} & {*accepted}:
            raise UserError(
                f"`nmt {command}` does nothing with {key}. Leave it out; "
                "its --help lists the settings that it takes."
            )


class Command(TyperCommand):
    """A command that drops no input or setting in silence, and writes over none."""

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
        if self.name in _ACCEPTED:
            refuse_idle(self.name, ctx.params["settings"], _ACCEPTED[self.name])
        return super().invoke(ctx)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if sections := _SHOWN.get(self.name):
            from pipeline.recipe.reference import describe_settings

            rows = [(f"{s.key}={s.default}", s.description) for s in describe_settings(sections)]
            with formatter.section("Settings for --set"):
                formatter.write_dl(rows)
