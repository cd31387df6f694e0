"""The `nmt` command. Only the subcommand that is called is imported, so that help is instant."""

import atexit
import gc
import inspect
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from nmt.errors import UserError
from pipeline.cli.command import Command

# Each command's summary, under the module that has the function of its name.
COMMANDS = {
    "runs": {
        "run": "Run every stage, skipping those that are up to date.",
        "compare": "Train variants of a recipe, and compare them in one report.",
        "settings": "List every setting, with its default and meaning.",
    },
    "tokens": {
        "tokenize": "Split lines into tokens, reversibly.",
        "detokenize": "Join tokens into ordinary text.",
        "vocab": "List the commonest tokens, with their counts.",
    },
    "training": {
        "download": "Fetch or convert a corpus into plain files, DIR/SPLIT.LANG.",
        "filter": "Repair text, and drop pairs that are not translations.",
        "clean": "Drop empty, over-long, lopsided and repeated pairs.",
        "pieces": "Learn the pieces in which a model spells rare words.",
        "align": "Link source and target words, and make a dictionary.",
        "annotate": "Replace unknown words by markers that point to their source.",
        "bucket": "Store annotated text as memory-mapped ids, by length bucket.",
        "train": "Train a model, from a bucket folder or from raw text.",
    },
    "translation": {
        "translate": "Translate raw text line by line, or a PO, XLIFF, HTML or Markdown file.",
        "score": "Print each pair's log-probability, tokens and perplexity.",
        "rescore": "Rank another system's n-best list again, with a model.",
    },
    "deployment": {
        "export": "Make a model folder that translates faster, and without torch.",
        "serve": "Serve models over LibreTranslate's interface, with a page to try them.",
    },
    "rare": {
        "postprocess": "Replace markers by translated or copied source words.",
        "aer": "Measure alignment error rate against gold links.",
    },
    "evaluation": {
        "evaluate": "Score any systems' output, and show where each one fails.",
        "inspect": "Draw a model's attention, vectors and training curves.",
        "plot": "Redraw a report from saved numbers, or overlay several.",
    },
}


def main() -> None:
    """Run a command, with progress on standard error and a user's mistakes as plain messages."""
    for package in ("nmt", "pipeline"):
        logger = logging.getLogger(package)
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
        logger.propagate = False
    atexit.register(gc.freeze)  # a last collection would only walk through torch's objects
    try:
        _app(called=next((word for word in sys.argv[1:] if word != "--"), ""))(prog_name="nmt")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"Error: this needs {error.name}, which is not installed. The light install only "
            "translates and serves; `pip install .` gives everything."
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        sys.exit(f"Error: {error.filename}: {reason}." if error.filename else f"Error: {reason}.")


def _app(called: str) -> typer.Typer:
    app = typer.Typer(
        help="From raw parallel text to a trained translator, and a report on where it fails.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )

    @app.callback()
    def options(
        version: Annotated[
            bool, typer.Option("--version", callback=_version, help="Print the version and exit.")
        ] = False,
    ) -> None:
        pass

    for module, summaries in COMMANDS.items():
        for name, summary in summaries.items():
            if name == called:
                function = getattr(import_module(f"pipeline.cli.{module}"), name)
                text = f"{summary}\n\n{inspect.getdoc(function) or ''}"
                app.command(name, cls=Command, help=text)(function)
            else:
                app.command(name, help=summary)(lambda: None)
    return app


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nmt-pipeline {version('nmt-pipeline')}")
        raise typer.Exit
