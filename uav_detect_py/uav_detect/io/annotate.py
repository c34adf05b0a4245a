"""Boxes, ids and ranges drawn on a frame, for the annotated video and the debug image."""

from collections.abc import Mapping, Sequence

import cv2

from uav_detect.frame import Image
from uav_detect.records import Observation

_MEASURED, _PREDICTED = (80, 230, 0), (0, 170, 255)


def annotated(
    image: Image, observations: Sequence[Observation], ranges: Mapping[int, float], main_id: int = 0
) -> Image:
    """A copy. `ranges` are in metres, by id. The main target's box is bold, and says so."""
    image = image.copy()
    weight = max(round(len(image) / 600), 1)
    for observation in observations:
        box, colour = observation.box, _MEASURED if observation.measured else _PREDICTED
        left, top = round(box.left) - 2, round(box.top) - 2
        main = observation.id == main_id != 0
        far_corner = (round(box.right) + 2, round(box.bottom) + 2)
        cv2.rectangle(image, (left, top), far_corner, colour, 3 * weight if main else weight)
        text = f"{observation.id}{' main' * main}" + (
            f"  {ranges[observation.id]:.2f} m" if observation.id in ranges else ""
        )
        corner = (max(left, 0), top - 5 if top > 18 * weight else round(box.bottom) + 18 * weight)
        font = (cv2.FONT_HERSHEY_SIMPLEX, 0.5 * weight)
        (width, height), below = cv2.getTextSize(text, *font, weight)
        cv2.rectangle(image, (corner[0], corner[1] - height, width, height + below), (0, 0, 0), -1)
        cv2.putText(image, text, corner, *font, colour, weight, cv2.LINE_AA)
    return image
