"""The `nmt` command. Each subcommand imports its stage when called, so that help is instant."""

import atexit
import gc
import logging
import os
import sys

import typer

from nmt.errors import UserError
from pipeline.cli import corpora, evaluation, rare, run, text, training, translation

app = typer.Typer(
    help="From raw parallel text to a trained translator, and a report on where it fails.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for commands in (run, corpora, text, rare, training, translation, evaluation):
    app.add_typer(commands.app)


def main() -> None:
    """Run a command, with progress on standard error and a user's mistakes as plain messages."""
    for package in ("nmt", "pipeline"):
        logger = logging.getLogger(package)
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
        logger.propagate = False
    atexit.register(gc.freeze)  # a last collection would only walk through torch's objects
    try:
        app(prog_name="nmt")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        sys.exit(f"Error: {error.filename}: {reason}." if error.filename else f"Error: {reason}.")
