"""Options that commands share. Those for settings are made from the settings' own definitions."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from uav_detect.errors import InputError
from uav_detect.io.parameter_files import read_parameters
from uav_detect.io.results import protecting
from uav_detect.settings import Settings, choices, names_for, tagged


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("it must be above zero")
    return value


Out = Annotated[Path, typer.Option(help="The folder to write into.", metavar="DIR")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in --out.")]
Topic = Annotated[
    str, typer.Option(help="A bag's image topic, where it has several.", show_default=False)
]
Fps = Annotated[
    float | None,
    typer.Option(
        help="Frames a second of boxes or pictures. Overrides a video's own times.",
        callback=positive,
    ),
]
Start = Annotated[float, typer.Option(help="Skip this many seconds of the recording.", min=0)]
End = Annotated[
    float | None, typer.Option(help="Stop this many seconds into the recording.", callback=positive)
]
Boxes = Annotated[
    Path | None,
    typer.Option(help="MOT det.txt or a CSV of boxes, in place of the detector.", metavar="FILE"),
]
TruthFile = Annotated[
    Path | None,
    typer.Option(
        help="frame,x,y,z in the optical frame, a TUM trajectory or a Vicon export.", metavar="FILE"
    ),
]
Flight = Annotated[
    str | None, typer.Argument(help="A bag with motion capture, or a video with --truth.")
]
Smooth = Annotated[bool, typer.Option("--smooth", help="Let each position use later frames too.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same draws.", min=0)]

type _Command = Callable[..., None]


def _option(name: str, **details: Any) -> inspect.Parameter:
    option = typer.Option(rich_help_panel="Settings", show_default=False, **details)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
    )


def _setting_option(name: str) -> inspect.Parameter:
    field = Settings.model_fields[name]
    default = f" Default: {field.default}." if field.default not in ("", ()) else ""
    kind = (
        "N,N,..." if field.default == () else "TEXT" if isinstance(field.default, str) else "NUMBER"
    )
    return _option(
        name,
        help=f"{field.description}{default}".replace("[", r"\["),
        metavar="|".join(choices(name)) or kind,
    )


def files_of(settings: Settings) -> list[str]:
    return [value for name, value in settings if tagged(name, "path")]


def protecting_inputs(command: _Command) -> _Command:
    """Every file or folder that the command line names, but for --out, is an input."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = (x if isinstance(x, list) else [x] for key, x in arguments.items() if key != "out")
        with protecting(itertools.chain(*given)):
            command(**arguments)

    return run


def with_settings(*nodes: str, only: tuple[str, ...] = ()) -> Callable[[_Command], _Command]:
    """Turns a command's `settings` argument into --params and an option for each setting."""
    names = [*(name for name in names_for(*nodes) if not tagged(name, "ros")), *only]

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            file = arguments.pop("params")
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            stored = read_parameters(Path(file)) if file else {}
            settings = Settings().updated(stored).overridden(given)
            with protecting(files_of(settings)):
                command(settings=settings, **arguments)

        own = [x for x in inspect.signature(command).parameters.values() if x.name != "settings"]
        params = _option(
            "params",
            help="A ROS parameter file, such as `calibrate` writes. Options override it.",
            metavar="FILE",
        )
        parameters = [*own, params, *map(_setting_option, names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {x.name: x.annotation for x in parameters}
        return run

    return decorate


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the `{extra}` extra: run `make extras`, "
            f"or pip install './uav_detect_py[{extra}]'"
        ) from error
