"""Commands that bucket text and train models."""

import typer

app = typer.Typer()
