import os
import re
import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from uav_detect import __version__
from uav_detect.cli import options
from uav_detect.cli.terminal import bar, console
from uav_detect.errors import InputError
from uav_detect.io.results import refuse_overwrite, results

if TYPE_CHECKING:
    from uav_detect.learn.supply import Material
    from uav_detect.learn.trainer import Course

_RESULTS = ("model.onnx", "losses.csv", "losses.png")
_CASCADE, _CHECKPOINT = "cascade.xml", "checkpoint.pt"
_Arch = Literal[
    "drone",
    "judge",
    "ssd-mobilenet-v1",
    "ssd-inception-v2",
    "faster-rcnn-inception-v2",
    "yolo-v2",
    "tiny-yolo",
    "goturn",
    "c-lbp",
]


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)[x,](\d+)", text)
    if not found or not all(int(x) % 32 == 0 and 64 <= int(x) <= 2048 for x in found.groups()):
        raise InputError(f"--input-size is {text}; give WxH, in multiples of 32 from 64 to 2048")
    return int(found[1]), int(found[2])


def _course(
    arch: _Arch,
    size: tuple[int, int],
    material: tuple["Material", "Material"],
    start: Path | None,
    seed: int,
    workers: int,
) -> "Course":
    if arch == "drone":
        from uav_detect.learn.drone_course import DroneCourse

        return DroneCourse(*material, start, seed, workers)
    if arch == "judge":
        from uav_detect.learn.judge import JudgeCourse

        assert start
        return JudgeCourse(*material, start, seed, workers)
    if arch == "goturn":
        from uav_detect.learn.goturn_course import GoturnCourse

        return GoturnCourse(*material, seed, workers)
    from uav_detect.learn.thesis_course import ThesisCourse

    return ThesisCourse(arch, size, *material, seed, workers)


def train(
    data: Annotated[
        list[Path], typer.Argument(help="Data sets: from `label`, or YOLO, COCO or VOC.")
    ],
    out: options.Out,
    arch: Annotated[
        _Arch,
        typer.Option(
            help="drone is our model, and judge its third network. Then come the thesis's five, "
            "the tracker and the cascade, all trained from nothing."
        ),
    ] = "drone",
    input_size: Annotated[
        str, typer.Option(help="What the thesis's networks shrink a frame to.", metavar="WxH")
    ] = "192x128",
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
        typer.Option(help="Photos and videos with no drone, to render onto.", metavar="DIR"),
    ] = None,
    meshes: Annotated[
        list[Path] | None,
        typer.Option(help="An airframe's mesh to render, or a folder of them.", metavar="PATH"),
    ] = None,
    real_share: Annotated[
        float | None,
        typer.Option(
            help="The share of lessons that are not rendered. Default: 0.3; 0.2 with --scratch.",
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
    """Fine-tune the shipped model, or train another. Run it again to resume."""
    size, tunable = _size(input_size), arch in ("drone", "judge")
    if (start and not tunable) or (scratch and arch == "judge"):
        raise InputError(f"--arch {arch} does not take {'--from' if start else '--scratch'}")
    if start and scratch:
        raise InputError(f"--scratch starts from nothing, and --from from {start}; give only one")
    refuse_overwrite(out, [_CASCADE] if arch == "c-lbp" else _RESULTS, overwrite)
    refuse_overwrite(out, [_CHECKPOINT], overwrite=True)
    # Asking CUDA itself would start it, and it does not survive the workers' fork.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    with options.needing_extra("train"):
        import torch

        from uav_detect.detect.drone_file import SHIPPED
        from uav_detect.learn import cascade, trainer
        from uav_detect.learn.curves import write_curves
        from uav_detect.learn.cutouts import cutouts, photographed
        from uav_detect.learn.datasets import split_footage, split_photos, split_recordings
        from uav_detect.learn.supply import Material
        from uav_detect.simulate.mesh_files import read_meshes

    if arch == "c-lbp":
        cascade.require_program()
    start = (start or SHIPPED) if tunable and not scratch else None
    share = (0.2 if scratch else 0.3) if real_share is None else real_share
    with console.status("Reading the data"):
        pictures, unseen = split_recordings(data, classes or [], not everything)
        photos, unseen_photos = split_photos(backgrounds or [])
        footage, unseen_footage = split_footage(backgrounds or [])
        airframes = read_meshes(meshes or [])
        training = Material(
            pictures, photos, airframes, share, cutouts(pictures), photographed(pictures), footage
        )
        validation = Material(
            unseen,
            unseen_photos,
            airframes,
            share,
            cutouts(unseen[::8]),
            photographed(unseen),
            unseen_footage,
        )
    if arch == "c-lbp":
        work = out / ".cascade-checkpoint"
        with console.status("Training"), results(out, [_CASCADE], overwrite) as folder:
            shutil.copy(cascade.train_cascade(training, work, seed), folder / _CASCADE)
        shutil.rmtree(work)
        print(f"Wrote {out / _CASCADE}")
        return
    cores, gpu = len(os.sched_getaffinity(0)), torch.cuda.is_available()
    workers = max(cores - 1 if gpu else cores // 2, 1)
    torch.set_num_threads(max(cores - workers, 1))
    console.print(
        f"{len(pictures)} pictures and parts of them to train on, {len(training.cutouts)} drones "
        f"cut out of them, and {len(unseen)} to validate on; using the {'GPU' if gpu else 'CPU'}"
    )
    if not training.cutouts and any(y.appearance for x in pictures for y in x.labels):
        console.print(
            "warning: the drone could not be cut out, so it will be learnt only before these "
            "backgrounds; label a flight before a plain wall too"
        )

    checkpoint = out / _CHECKPOINT
    console.print(
        f"resuming from {checkpoint}"
        if checkpoint.exists()
        else f"If this is stopped once {checkpoint} exists, the same command takes it up there."
    )
    names = " ".join(path.resolve().name for path in data)
    recipe = (
        f"{names}: {len(pictures)} pictures, {minutes:g} minutes from "
        f"{start.name if start else 'nothing'}, seed {seed}"
    ) + ("" if arch == "drone" else f", as {arch}")
    recipe += f" at {input_size}" * (not tunable and arch != "goturn")
    recipe += f", drones called {' or '.join(classes)}" if classes else ""
    # A resumed run must not be dealt the same lessons again.
    seed += time.time_ns() if checkpoint.exists() else 0
    with options.needing_extra("train"):
        course = _course(arch, size, (training, validation), start, seed, workers)
    out.mkdir(parents=True, exist_ok=True)
    with bar("Training", minutes * 60) as advance:
        curves = trainer.train(course, minutes * 60, checkpoint, recipe, advance)
    with results(out, _RESULTS, overwrite) as folder:
        notes = {
            "description": f"uav_detect {__version__} {arch} model. Trained on {recipe}.",
            "steps": str(curves[-1]["steps"]),
        }
        console.print(course.export(folder / "model.onnx", notes))
        write_curves(curves, folder)
    checkpoint.unlink()
    print(f"Wrote {out / 'model.onnx'}")
