"""What the exporting scripts hand to exports.py: a picture, and each library's own boxes in it.

Each script runs in its library's environment, so this needs only NumPy and OpenCV.
"""

import json
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT = 417, 233
"""Odd, so that every letterbox has to round."""


def picture(folder: Path) -> NDArray:
    """Blue, green, red."""
    if not (path := folder / "picture.png").exists():
        folder.mkdir(parents=True, exist_ok=True)
        sample = cv2.imread(str(Path(__file__).parents[1] / "docs/sample.jpg"))
        cv2.imwrite(str(path), cv2.resize(sample, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
    return cv2.imread(str(path))


def record(model: Path, corners: ArrayLike, scores: ArrayLike, **settings: str) -> None:
    """`corners` are left, top, right, bottom in the picture. `settings` are those that we need."""
    case = {
        "model": model.name,
        "settings": settings,
        "corners": np.asarray(corners).tolist(),
        "scores": np.asarray(scores).tolist(),
    }
    model.with_suffix(".json").write_text(json.dumps(case))
