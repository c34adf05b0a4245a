"""Our boxes against each exporting library's own, for the cases that exports_*.py left in FOLDER.

It fails where any edge of any box differs by more than a pixel.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exports_cases import HEIGHT, WIDTH, picture
from uav_detect.detect.detector import open_detector
from uav_detect.detect.network import NetworkDetector
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings

FEWEST, MOST = 5, 30
RUNS = 9


def threshold(scores: NDArray) -> float:
    """In the widest gap between the best scores, so that rounding puts no box on the other side."""
    best = np.r_[np.sort(scores)[::-1], 0][: MOST + 1]
    first = min(FEWEST, len(scores)) - 1
    at = first + np.argmax(-np.diff(best[first:]))
    return float(best[at : at + 2].mean())


def compare(path: Path) -> bool:
    case, frame = json.loads(path.read_text()), ImageFrame.of(picture(path.parent))
    model = open_detector(Settings(model=str(path.with_name(case["model"])), **case["settings"]))
    assert isinstance(model, NetworkDetector)
    corners = np.clip(case["corners"], 0, (WIDTH, HEIGHT) * 2)
    inside = (corners[:, 2:] > corners[:, :2]).all(axis=1)
    scores = np.array(case["scores"])[inside]
    least = threshold(scores)
    theirs = corners[inside][scores >= least]
    times = []
    for _ in range(RUNS):
        began = time.perf_counter()
        found = model.detect(frame, least, 1000)
        times.append((model.network_s, time.perf_counter() - began - model.network_s))
    # The libraries count from the picture's edge, half a pixel before we do.
    ours = np.reshape([(*x.box[:2], x.box.right, x.box.bottom) for x in found], (-1, 4)) + 0.5
    apart = np.abs(ours[:, None] - theirs).max(axis=2)
    worst = max(apart.min(axis=axis, initial=np.inf).max(initial=0) for axis in (0, 1))
    network, added = np.median(times, axis=0)
    layout = model.describe().split()[2]
    print(
        f"| {path.stem} | {layout} | {len(ours)} | {worst:.3f} | {network * 1e3:.1f} | "
        f"{added / network:.1%} |",
        flush=True,
    )
    return bool(worst <= 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="A pattern of cases' names.")
    given = parser.parse_args()
    print("| Export | Read as | Boxes | Largest difference, px | Network, ms | We add |")
    print("|---|---|---|---|---|---|")
    agreed = [compare(path) for path in sorted(given.folder.glob(f"{given.only}.json"))]
    sys.exit(0 if agreed and all(agreed) else 1)


if __name__ == "__main__":
    main()
