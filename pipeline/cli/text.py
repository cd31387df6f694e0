"""Commands that tokenize, clean and count text."""

import typer

app = typer.Typer()
