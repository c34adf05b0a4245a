import os
import time
from pathlib import Path
from typing import Annotated

import typer

from uav_detect import __version__
from uav_detect.cli import options
from uav_detect.cli.terminal import bar, console
from uav_detect.io.results import refuse_overwrite, results

_RESULTS = ("model.onnx", "losses.csv", "losses.png")


def train(
    data: Annotated[
        list[Path], typer.Argument(help="Data sets: from `label`, or YOLO, COCO or VOC.")
    ],
    out: options.Out,
    minutes: Annotated[
        float, typer.Option(help="The time budget for learning.", callback=options.positive)
    ] = 10,
    start: Annotated[
        Path | None,
        typer.Option("--from", help="Fine-tune this model, not the shipped one.", metavar="FILE"),
    ] = None,
    scratch: Annotated[bool, typer.Option("--scratch", help="Start from nothing.")] = False,
    backgrounds: Annotated[
        list[Path] | None,
        typer.Option(help="Photos with no drone in them, to render onto.", metavar="DIR"),
    ] = None,
    meshes: Annotated[
        list[Path] | None,
        typer.Option(help="An airframe's mesh to render, or a folder of them.", metavar="PATH"),
    ] = None,
    real_share: Annotated[
        float | None,
        typer.Option(
            help="The share of lessons that are not rendered. Default: 0.5; 0.2 with --scratch.",
            min=0,
            max=1,
        ),
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", help="The data's name for drones, where it is not plain."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Train on every recording, and validate on renders alone.")
    ] = False,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Fine-tune the shipped model, or train one from nothing. Run it again to resume."""
    refuse_overwrite(out, _RESULTS, overwrite)
    with options.needing_extra("train"):
        import torch

        from uav_detect.detect.drone_file import SHIPPED
        from uav_detect.learn import trainer
        from uav_detect.learn.curves import write_curves
        from uav_detect.learn.datasets import split_photos, split_recordings
        from uav_detect.learn.drone_course import DroneCourse
        from uav_detect.learn.supply import Material
        from uav_detect.simulate.mesh_files import read_meshes

    start = None if scratch else start or SHIPPED
    share = (0.2 if scratch else 0.5) if real_share is None else real_share
    with console.status("Reading the data"):
        pictures, unseen = split_recordings(data, classes or [], not everything)
        photos, unseen_photos = split_photos(backgrounds or [])
        airframes = read_meshes(meshes or [])
    cores, gpu = len(os.sched_getaffinity(0)), torch.cuda.is_available()
    workers = max(cores - 1 if gpu else cores // 2, 1)
    torch.set_num_threads(max(cores - workers, 1))
    console.print(
        f"{len(pictures)} pictures to train on and {len(unseen)} to validate on; using the "
        f"{'GPU' if gpu else 'CPU'}"
    )

    checkpoint = out / "checkpoint.pt"
    if checkpoint.exists():
        console.print(f"resuming from {checkpoint}")
    names = " ".join(path.resolve().name for path in data)
    recipe = (
        f"{names}: {len(pictures)} pictures, {minutes:g} minutes from "
        f"{start.name if start else 'nothing'}, seed {seed}"
    )
    course = DroneCourse(
        Material(pictures, photos, airframes, share),
        Material(unseen, unseen_photos, airframes, share),
        start,
        # A resumed run must not be dealt the same lessons again.
        seed + (time.time_ns() if checkpoint.exists() else 0),
        workers,
    )
    out.mkdir(parents=True, exist_ok=True)
    with bar("Training", minutes * 60) as advance:
        curves = trainer.train(course, minutes * 60, checkpoint, recipe, advance)
    with results(out, _RESULTS, overwrite) as folder:
        notes = {
            "description": f"uav_detect {__version__} drone model. Trained on {recipe}.",
            "steps": str(curves[-1]["steps"]),
        }
        console.print(course.export(folder / "model.onnx", notes))
        write_curves(curves, folder)
    checkpoint.unlink()
    print(f"Wrote {out / 'model.onnx'}")
