"""Position error, with the thesis's formula on the same boxes beside each figure.

flights   the shipped model on the four rendered flights
real      real boxes against Vicon: calibrated on the first half, scored on the second
lab       label and train on four freshly rendered flights, then score four more in other rooms
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from inputs import FLIGHTS, data, evaluate, labels, rows, uav_detect, unseen_photos
from uav_detect.io.calibration_files import read_calibration

PATTERNS = ("complex", "side_height", "depth", "rotation")


def table(
    work: Path,
    cases: dict[str, list[object]],
    figure: str,
    baseline: dict[str, list[object]] | None = None,
) -> None:
    """Pooled as the root of the mean square for `distance`, and as the mean for `mean`."""
    print(f"{'':34}{'shape cm':>10}{'box-average':>13}{'captured':>10}{'inside 95 %':>13}")
    found = []
    for name, arguments in cases.items():
        ours: dict[str, Any] = evaluate(work / "out", *arguments)
        thesis = evaluate(
            work / "out", *arguments, "--estimator", "box-average", *(baseline or {}).get(name, [])
        )
        found.append(
            [
                100 * ours["rms"][figure],
                100 * thesis["rms"][figure],
                ours["capture_rate"],
                ours["coverage_95"],
            ]
        )
        show(name, found[-1])
    power = np.array([2, 2, 1, 1]) if figure == "distance" else 1
    show("pooled", np.mean(np.power(found, power), axis=0) ** (1 / power))


def show(name: str, row: Any) -> None:
    print(f"{name:34}{row[0]:10.1f}{row[1]:13.1f}{row[2]:10.1%}{row[3]:13.1%}", flush=True)


def flights(work: Path) -> None:
    bags = {name: [data() / "flights" / name, "--airframe", "ardrone2"] for name in FLIGHTS}
    table(work, bags, "mean")
    print("On their exact boxes:")
    table(
        work,
        {name: [*given, "--boxes", f"{given[0]}.truth.csv"] for name, given in bags.items()},
        "mean",
    )


def apparent_size(folder: Path, boxes: str) -> str:
    """The size that suits the thesis's formula on the first half, so that it is calibrated too."""
    camera, found = read_calibration(folder / "camera.yaml").camera(False), labels(folder / boxes)
    sizes = [
        np.multiply(found[int(row["frame"])][0][2:], float(row["z"])) / (camera.fx, camera.fy)
        for row in rows(folder / "truth_camera.csv")[:757]
        if len(found.get(int(row["frame"]), [])) == 1
    ]
    width, height = np.median(sizes, axis=0)
    return f"0.005,{width},{height}"


def real(work: Path) -> None:
    for boxes in ("det.txt", "det_noisy.txt"):
        cases, baseline = {}, {}
        for folder in sorted((data() / "dpjait").glob("cam_*")):
            given = ["--boxes", folder / boxes, "--truth", folder / "truth_camera.csv", "--fps", 25]
            fitted = work / folder.name / boxes
            uav_detect(
                "calibrate",
                *given,
                "--camera",
                folder / "camera.yaml",
                "--end",
                30.25,
                "--out",
                fitted,
            )
            cases[f"{folder.name} {boxes}"] = [
                *given,
                "--params",
                fitted / "params.yaml",
                "--start",
                30.25,
            ]
            baseline[f"{folder.name} {boxes}"] = ["--airframe-size", apparent_size(folder, boxes)]
        table(work, cases, "distance", baseline)


def lab(work: Path) -> None:
    rooms = unseen_photos()[:8]
    bags = [work / f"flight{index}" for index in range(len(rooms))]
    for index, (bag, room) in enumerate(zip(bags, rooms, strict=True)):
        looks = ["--pattern", PATTERNS[index % 4], "--backdrop", room, "--airframe-seed", 11]
        uav_detect("simulate", *looks, "--seed", 500 + index, "--out", bag)
    uav_detect("label", *bags[:4], "--airframe", "ardrone2", "--out", work / "labels")
    uav_detect("train", work / "labels", "--minutes", 10, "--out", work / "model")
    for title, model in (("Shipped", ""), ("Fine-tuned", work / "model/model.onnx")):
        print(f"{title}:")
        table(
            work,
            {x.name: [x, "--airframe", "ardrone2", "--model", model] for x in bags[4:]},
            "mean",
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("which", choices=["flights", "real", "lab"])
    parser.add_argument("--keep", type=Path, help="work in this new folder, and keep it")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        {"flights": flights, "real": real, "lab": lab}[given.which](given.keep or Path(temporary))


if __name__ == "__main__":
    main()
