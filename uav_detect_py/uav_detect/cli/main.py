"""The command table, and the one place where an error becomes a line and an exit code."""

import importlib
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from uav_detect import __version__
from uav_detect.cli.options import protecting_inputs
from uav_detect.cli.terminal import console, show_messages
from uav_detect.errors import InputError

COMMANDS = (
    "detect",
    "track",
    "locate",
    "evaluate",
    "calibrate",
    "label",
    "train",
    "study",
    "simulate",
    "uncertainty",
    "doctor",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    """One camera sees a drone: find it, follow it, and say where it is in metres."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Their own complaints about a bad file would bury ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    warnings.filterwarnings("ignore", module="PIL")
    # A file's name need not be UTF-8, and is printed as it came.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")
    show_messages()
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, callback=_about
    )
    # Importing only the command that is wanted keeps the start short.
    for name in [x for x in COMMANDS if x in arguments[:1]] or COMMANDS:
        command = getattr(importlib.import_module(f"uav_detect.cli.{name}"), name)
        app.command()(protecting_inputs(command))
    try:
        app(arguments, prog_name="uav-detect")
    except (InputError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        text = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        console.print("error: " + " ".join(text.split()))
        sys.exit(1)
    except MemoryError:
        console.print("error: out of memory; trim the input, or allow the process more")
        sys.exit(1)
