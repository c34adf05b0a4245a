"""The outside data, and the commands as users run them."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from uav_detect.io.box_files import read_boxes
from uav_detect.records import Box

ROOT = Path(__file__).parents[1]
FLIGHTS = ("curtain_complex", "lab_complex", "lab_rotation", "lab_side_height")


def data() -> Path:
    if not os.environ.get("UAV_DETECT_DATA"):
        sys.exit("set UAV_DETECT_DATA to the folder of outside data; see docs/benchmarks.md")
    return Path(os.environ["UAV_DETECT_DATA"]).resolve()


class Peer(NamedTuple):
    python: str
    folder: Path
    """Of its weights, and for any other work."""

    def command(self, *arguments: object) -> list[object]:
        return [self.python, ROOT / "benchmarks/peer.py", *arguments]


def row(*cells: object, head: bool = False) -> None:
    """Of a Markdown table."""
    line = "| " + " | ".join(map(str, cells)) + " |"
    print(f"\n{line}\n{'|---' * len(cells)}|" if head else line, flush=True)


def unseen_photos() -> list[Path]:
    """Every eighth photo is one that the shipped model never trained on."""
    return sorted((data() / "backgrounds").rglob("*.jpg"))[7::8]


def uav_detect(*arguments: object) -> str:
    done = subprocess.run(
        [sys.executable, "-m", "uav_detect", *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def evaluate(out: Path, *arguments: object) -> dict[str, Any]:
    uav_detect("evaluate", *arguments, "--no-report", "--out", out, "--overwrite")
    return dict(json.loads((out / "metrics.json").read_text()))


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def labels(path: Path) -> dict[int, list[Box]]:
    if not path.stat().st_size:
        return {}
    return {frame: [x.box for x in found] for frame, found in read_boxes(path).items()}


def validation_clips() -> dict[str, str]:
    """Each clip's class, by its name."""
    return {x["name"]: x["cls"] for x in rows(data() / "halmstad/index.csv") if x["split"] == "val"}
