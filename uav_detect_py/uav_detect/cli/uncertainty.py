import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from uav_detect.cli import options
from uav_detect.errors import InputError
from uav_detect.evaluate import uncertainty as analysis
from uav_detect.evaluate.document import svg_of
from uav_detect.evaluate.position_plots import by_range
from uav_detect.evaluate.style import styled
from uav_detect.geometry.camera import Camera
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.calibration_files import read_calibration
from uav_detect.io.results import results
from uav_detect.io.tables import read_columns
from uav_detect.records import Box
from uav_detect.settings import Settings

type _Rows = dict[str, dict[str, Any]]
_HEADS = {
    "mean": "mean",
    "sd": "sd of one",
    "standard_error": "se of mean",
    "z_interval": "95 % z",
    "t_interval": "95 % t",
    "skewness": "skewness",
    "excess_kurtosis": "kurtosis",
}


def _show(title: str, rows: _Rows, factor: float = 1.0) -> None:
    print(f"\n{title}\n{'':14}{'n':>7}{''.join(f'{head:>12}' for head in _HEADS.values())}  normal")
    for name, row in rows.items():
        figures = [
            math.nan if row[key] is None else row[key] * (factor if at < 5 else 1)
            for at, key in enumerate(_HEADS)
        ]
        verdict = {True: "yes", False: "no", None: "-"}[row["normal"]]
        print(f"{name[:14]:14}{row['count']:7}{''.join(f'{x:12.5g}' for x in figures)}  {verdict}")


def _repeated(cameras: list[Camera]) -> _Rows:
    if (
        len(cameras) < 2
        or len({(x.width, x.height, x.model, len(x.distortion)) for x in cameras}) > 1
    ):
        raise InputError(
            "--calibration needs two or more files of one camera, resolution and lens model"
        )
    rows = {name: analysis.describe([getattr(x, name) for x in cameras]) for name in analysis.LENS}
    distortions = zip(*(x.distortion for x in cameras), strict=True)
    return rows | {
        f"distortion {index}": analysis.describe(x) for index, x in enumerate(distortions, 1)
    }


def _camera(file: Path, settings: Settings) -> Camera:
    return read_calibration(file).camera(rectified=settings.image_kind == "rectified")


def _lens(
    settings: Settings, cameras: list[Camera], repeats: _Rows | None, share: float
) -> tuple[Camera, list[float]]:
    """The camera to simulate, and the standard deviation of each of its LENS."""
    camera = _camera(Path(settings.camera), settings) if settings.camera else cameras[0]
    if repeats is None:
        return camera, [share * camera.fx] * len(analysis.LENS)
    if not settings.camera:
        camera = replace(camera, **{name: repeats[name]["mean"] for name in analysis.LENS})
    return camera, [repeats[name]["sd"] for name in analysis.LENS]


def _box(text: str) -> Box:
    try:
        box = Box(*map(float, text.split(",")))
    except (TypeError, ValueError) as error:
        raise InputError(f"--box is {text!r}; it takes left,top,width,height") from error
    if not (math.isfinite(sum(box)) and min(box.width, box.height) >= 1):
        raise InputError(f"--box is {text!r}; its width and height must be a pixel or more")
    return box


@options.with_settings(only=("camera", "image_kind", "airframe", "airframe_size", "estimator"))
def uncertainty(
    settings: Settings,
    out: options.Out,
    readings: Annotated[
        Path | None, typer.Option(help="A CSV of repeated readings, one quantity to a column.")
    ] = None,
    calibration: Annotated[
        list[Path] | None, typer.Option(help="Repeated calibrations of one camera; give each.")
    ] = None,
    thesis: Annotated[
        bool, typer.Option("--thesis", help="Recompute the thesis's table 4.35.")
    ] = False,
    box: Annotated[
        str, typer.Option(help="left,top,width,height. Default: a drone five sizes ahead.")
    ] = "",
    lens_sigma: Annotated[
        float,
        typer.Option(
            help="Of fx, fy, cx and cy, as a share of fx, with one calibration.", min=0, max=0.1
        ),
    ] = 0.01,
    size_sigma: Annotated[
        float, typer.Option(help="Of the airframe's measured size, in metres.", min=0, max=0.1)
    ] = 0.001,
    edge_sigma: Annotated[
        float, typer.Option(help="Of each edge of a box, in pixels.", min=0, max=50)
    ] = 1.0,
    draws: Annotated[int, typer.Option(help="Monte Carlo draws.", min=10, max=100_000)] = 1000,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """An error budget. Writes uncertainty.json and, given a camera, error_by_range.svg."""
    if not (readings or calibration or thesis or settings.camera):
        raise InputError("give --camera with --airframe, or --calibration, --readings or --thesis")
    rng = np.random.default_rng(seed)
    found: dict[str, Any] = {}
    with results(out, ["uncertainty.json", "error_by_range.svg"], overwrite) as folder:
        if readings:
            found["readings"] = {
                name: analysis.describe(x) for name, x in read_columns(readings).items()
            }
            _show(f"Readings in {readings.name}", found["readings"])
        if thesis:
            found["thesis"] = analysis.thesis_table(draws, rng)
            for name, rows in found["thesis"].items():
                _show(f"Table 4.35, {name} video, in cm (side to the left, height up)", rows, 100)
        cameras = [_camera(file, settings) for file in calibration or []]
        if cameras:
            found["calibrations"] = _repeated(cameras)
            _show("Calibrations", found["calibrations"])
        if settings.camera or (cameras and (settings.airframe or settings.airframe_size)):
            camera, sigmas = _lens(settings, cameras, found.get("calibrations"), lens_sigma)
            airframe = load_airframe(settings)
            budget = analysis.Budget(camera, sigmas, airframe, size_sigma, edge_sigma)
            chosen = _box(box) if box else analysis.box_ahead(budget, 5 * airframe.size)
            found["monte_carlo"] = analysis.monte_carlo(budget, chosen, settings, draws, rng)
            _show(
                f"{settings.estimator} on the box {','.join(f'{x:.0f}' for x in chosen)}, in cm",
                found["monte_carlo"],
                100,
            )
            found["error_by_range"] = analysis.error_by_range(budget, settings, rng)
            title = f"One frame's expected error from a box alone, by {settings.estimator}"
            with styled():
                drawing = svg_of(by_range(found["error_by_range"], title))
            (folder / "error_by_range.svg").write_text(drawing, "utf-8")
        (folder / "uncertainty.json").write_text(json.dumps(found, indent=2) + "\n")
    print(
        "\nOne measurement is off by about its sd. The se and the intervals are of the mean of "
        f"all n.\nWrote {out / 'uncertainty.json'}"
    )
