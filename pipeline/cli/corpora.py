"""Commands that fetch and read corpora."""

import typer

app = typer.Typer()
