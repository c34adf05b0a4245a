import itertools
from pathlib import Path
from typing import Annotated, Literal

import typer

from uav_detect.cli import options
from uav_detect.cli.terminal import bar
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.calibration_files import read_calibration
from uav_detect.io.results import results
from uav_detect.settings import Settings

_Pattern = Literal[
    "side_height", "depth", "rotation", "complex", "calm", "agile", "moving_background"
]
_Style = Literal["hull", "ducted", "shell", "folding", "toy", "board", "frame"]
_STYLE_OF = {
    "ardrone2": "hull",
    "bebop2": "folding",
    "crazyflie2": "board",
    "phantom4": "shell",
    "tello": "toy",
}


def simulate(
    out: options.Out,
    pattern: Annotated[_Pattern, typer.Option(help="How the drones fly.")] = "complex",
    protocol: Annotated[
        Literal["thesis", "trackers"] | None,
        typer.Option(
            help="A paper's whole set of flights, a bag to each: 32 for thesis, 3 for trackers."
        ),
    ] = None,
    backdrop: Annotated[
        str, typer.Option(help="curtain, clutter, sky, or a photo's file.")
    ] = "clutter",
    airframe: Annotated[
        str, typer.Option(help="The target's size: a preset or a YAML file.")
    ] = "ardrone2",
    style: Annotated[
        _Style | None, typer.Option(help="The target's build. Default: like the preset.")
    ] = None,
    mesh: Annotated[
        Path | None, typer.Option(help="A z-up mesh file, in place of a procedural build.")
    ] = None,
    airframe_seed: Annotated[
        int, typer.Option(help="Chooses the target's details and colours.", min=0)
    ] = 0,
    camera: Annotated[
        Path | None, typer.Option(help="A calibration file. Default: the thesis's lens.")
    ] = None,
    rectified: Annotated[
        bool, typer.Option("--rectified", help="Render rectified images.")
    ] = False,
    distance: Annotated[
        float | None,
        typer.Option(
            help="The usual range in metres. Default: 5.3 times the target's size.",
            callback=options.positive,
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(help="The flight's length.", min=0.01, max=36000)] = 10,
    fps: Annotated[float, typer.Option(help="Frames a second.", min=1, max=1000)] = 30,
    quality: Annotated[int, typer.Option(help="JPEG quality.", min=5, max=100)] = 85,
    delay: Annotated[
        float, typer.Option(help="Stamp each image this many seconds late.", min=0, max=5)
    ] = 0,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Render a flight as a bag, with Vicon topics and exact truth."""
    with options.needing_extra("simulate"):
        from uav_detect.simulate import takes
        from uav_detect.simulate.mesh_files import read_mesh

    base = takes.Take(
        load_airframe(Settings(airframe=airframe)),
        style or _STYLE_OF.get(airframe.lower(), "frame"),
        airframe_seed,
        read_mesh(mesh) if mesh else None,
        read_calibration(camera) if camera else takes.THESIS_LENS,
        rectified,
        pattern,
        backdrop,
        distance,
        seconds,
        fps,
        quality,
        delay,
        seed,
    )
    wanted = takes.protocol(protocol, base) if protocol else {"": base}
    frames, done = base.frames * len(wanted), itertools.count(1)
    with (
        results(out, list(wanted) if protocol else takes.FILES, overwrite) as folder,
        bar("Rendering", frames) as advance,
    ):
        for name, take in wanted.items():
            (folder / name).mkdir(exist_ok=True)
            takes.record(take, folder / name, lambda: advance(next(done)))
    print(f"Wrote {frames} frames to {out}; evaluate them with --airframe {airframe}")
