"""Commands that concern a whole run."""

import typer

app = typer.Typer()
