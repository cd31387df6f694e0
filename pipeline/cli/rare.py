"""Commands that align, annotate and restore."""

import typer

app = typer.Typer()
