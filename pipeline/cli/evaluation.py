"""Commands that score translations and draw the report."""

import typer

app = typer.Typer()
