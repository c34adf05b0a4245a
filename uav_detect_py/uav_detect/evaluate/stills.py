"""A recording's worst frames, as pictures with their boxes."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from uav_detect.evaluate.boxes import COLUMNS
from uav_detect.evaluate.document import Stills
from uav_detect.evaluate.scoring import Score
from uav_detect.frame import Image, Window, cut, size_of
from uav_detect.io.images import jpeg
from uav_detect.io.sources import Shot
from uav_detect.offline import decoded
from uav_detect.records import Array, Box

type Colour = tuple[int, int, int]
_COUNT, _APART = 6, 10
_WIDTH, _HEIGHT = 480, 270
_FOUND, _TRUE = (0, 140, 255), (80, 230, 0)


def _worst(score: Score) -> dict[int, str]:
    """Captions by frame number, the worst first. Frames close to a worse one are passed over."""
    frames, boxes, labels, hits, _, iou = score.boxes.T[:6]
    badness = np.where(boxes + labels > 0, boxes + labels - 2 * hits + 1 - iou, np.nan)
    errors = None
    if (flight := score.flight) and flight.scored.any():
        frames, badness = flight.column("frame"), np.linalg.norm(flight.error, axis=1)
        errors = badness
    chosen: dict[int, str] = {}
    for row in np.argsort(-badness)[: np.isfinite(badness).sum()]:
        if all(abs(frames[row] - other) >= _APART for other in chosen):
            chosen[int(frames[row])] = (
                f"{hits[row]:.0f} of {labels[row]:.0f} found; {boxes[row] - hits[row]:.0f} wrong"
                if errors is None
                else f"{100 * errors[row]:.1f} cm off"
            )
            if len(chosen) == _COUNT:
                break
    return chosen


def _marks(score: Score, frame: int, size: tuple[int, int]) -> tuple[dict[Colour, Box], Array]:
    """The boxes that the caption is about, and the pixel of the true position or NaNs."""
    rows = score.boxes[score.boxes[:, 0] == frame, COLUMNS.index("left") :]
    found, true = rows[0].reshape(2, 4) if len(rows) else np.full((2, 4), np.nan)
    place = np.full(2, np.nan)
    if (flight := score.flight) and flight.scored.any():
        row = np.flatnonzero(flight.column("frame") == frame)[0]
        found, place = flight.boxes[row], flight.places[row] * size
        if not Box(*true).contains(*place):
            true = np.full(4, np.nan)  # It is another drone's label.
    pairs = ((_FOUND, found), (_TRUE, true))
    return {colour: Box(*x.tolist()) for colour, x in pairs if math.isfinite(x[0])}, place


def _picture(image: Image, boxes: dict[Colour, Box], place: Array) -> bytes:
    """Zoomed to what is marked."""
    whole = Box(0, 0, *size_of(image))
    corners = [corner for x in boxes.values() for corner in (x[:2], (x.right, x.bottom))]
    corners += [tuple(place)] * (placed := math.isfinite(place[0]))
    shown = Box.bounding(np.array(corners)) if corners else whole
    spans = [max(x.width, x.height * _WIDTH / _HEIGHT) for x in (shown, whole)]
    width = round(min(max(2.5 * spans[0], 160), spans[1]))
    height = round(width * _HEIGHT / _WIDTH)
    left, top = (
        round(max(min(middle - side / 2, limit - side), 0))
        for middle, side, limit in zip(shown.centre, (width, height), whole[2:], strict=True)
    )
    picture = cut(image, Window(left, top, width, height, _WIDTH, _HEIGHT)).copy()
    zoom = _WIDTH / width
    for colour, box in boxes.items():
        rectangle = [
            round(zoom * x) for x in (box.left + 0.5 - left, box.top + 0.5 - top, *box[2:])
        ]
        cv2.rectangle(picture, rectangle, colour, 4 if colour == _FOUND else 2)
    if placed:
        x, y = (round(zoom * x) for x in place + 0.5 - (left, top))
        cv2.drawMarker(picture, (x, y), _TRUE, cv2.MARKER_CROSS, 14, 2)
    return jpeg(picture, 85).tobytes()


def worst_frames(score: Score, shots: Iterable[Shot]) -> Stills:
    """`shots` is the recording once more. Only these few frames are decoded."""
    captions, wanted = _worst(score), []
    for shot in shots if captions else ():
        wanted += [shot] * (shot.number in captions and shot.pixels is not None)
        if shot.number >= max(captions):
            break
    images = {shot.number: image for shot, image in decoded(wanted)}
    pictures = [
        (_picture(image, *_marks(score, frame, size_of(image))), f"Frame {frame}: {text}")
        for frame, text in captions.items()
        if (image := images.get(frame)) is not None
    ]
    return Stills("The worst frames", pictures, "Our box is orange, and the truth green.")
