import itertools
import re
from pathlib import Path
from typing import Annotated

import typer

from uav_detect import offline
from uav_detect.cli import options
from uav_detect.cli.terminal import console, counted
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import load_truth
from uav_detect.frame import size_of
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.results import results
from uav_detect.io.sources import open_source
from uav_detect.learn.labelling import FILES, DataSet, label_of
from uav_detect.learn.recordings import held_out
from uav_detect.settings import Settings


def _names(bags: list[Path]) -> list[str]:
    """Safe in a file's name, and all different."""
    stems = [re.sub(r"[^\w-]", "_", bag.resolve().name, flags=re.ASCII)[:80] for bag in bags]
    return [x if stems.count(x) == 1 else f"{x}-{index}" for index, x in enumerate(stems, 1)]


@options.with_settings("vicon", only=("camera", "image_kind", "airframe", "airframe_size"))
def label(
    settings: Settings,
    bags: Annotated[list[Path], typer.Argument(help="Flights with motion capture.")],
    out: options.Out,
    every: Annotated[int, typer.Option(help="Keep one frame in this many.", min=1)] = 1,
    topic: options.Topic = "",
    start: options.Start = 0,
    end: options.End = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Label flights from their motion capture. Writes a data set for `train`, YOLO and COCO."""
    airframe, names = load_airframe(settings), _names(bags)
    with results(out, FILES, overwrite) as folder:
        data = DataSet(folder)
        for bag, name in zip(bags, names, strict=True):
            split = "val" if name in held_out(names) else "train"
            before, gaps, hidden = data.count, 0, 0
            with open_source(str(bag), topic) as source:
                truth, lenses = load_truth(source, None, settings), offline.Lenses(source, settings)
                shots = counted(offline.trimmed(source.shots, start, end), name, source.count)
                chosen = itertools.islice(shots, 0, None, every)
                for shot, image in offline.unfrozen(offline.decoded(chosen)):
                    if (pose := truth.at(shot)) is None:
                        gaps += 1
                    elif found := label_of(pose, lenses.camera(size_of(image)), airframe):
                        data.add(split, name, shot.number, image, found)
                    else:
                        hidden += 1
            skipped = f"{gaps} in gaps of the motion capture and {hidden} out of view"
            if data.count == before:
                raise InputError(
                    f"no frame of {bag} can be labelled, with {skipped}; run `uav-detect calibrate`"
                )
            console.print(f"{name}: {data.count - before} frames for {split}; skipped {skipped}")
        data.finish()
    print(f"Labelled {data.count} frames. Check that the boxes fit, in {out / 'contact_sheet.png'}")
