"""The small values that cross folder borders."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

type Array = NDArray[Any]

INSIDE_95 = 7.815
"""The squared Mahalanobis distance that holds 95 % of a normal error in three dimensions."""


class Box(NamedTuple):
    """A rectangle in source pixels. Pixel centres lie on whole numbers."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, width, height)

    @classmethod
    def bounding(cls, pixels: Array) -> "Box":
        (left, top), (right, bottom) = pixels.min(axis=0).tolist(), pixels.max(axis=0).tolist()
        return cls(left, top, right - left, bottom - top)

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def size(self) -> float:
        return max(self.width, self.height)

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def intersection(self, other: "Box") -> "Box":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def clipped(self, width: int, height: int) -> "Box":
        """The part inside an image of this size."""
        return self.intersection(Box(-0.5, -0.5, width, height))

    def overlaps(self, other: "Box") -> bool:
        """Whether the two are one drone, or one is a part of the other."""
        return self.iou(other) > 0 and 2 * self.intersection(other).area > min(
            self.area, other.area
        )

    def iou(self, other: "Box") -> float:
        (x, y, width, height), (u, v, across, down) = self, other
        # Most pairs are far apart, and this is asked very often.
        if x > u + across or u > x + width or y > v + down or v > y + height:
            return 0.0
        shared = self.intersection(other).area
        return shared / (width * height + across * down - shared) if shared else 0.0


class Appearance(NamedTuple):
    """What a network says of a drone beyond its box. Each sigma is one standard deviation.

    Directions are in the *view frame*: z along the ray to the drone, x along the image's rows.
    """

    x: float
    y: float
    """The pixel of the airframe's centre."""
    scale: float
    """Pixels along a row that the mean of the airframe's width and length spans at its range."""
    up_x: float
    up_y: float
    up_z: float
    yaw: float
    """The turn about `up`, from the view's x axis, up to a quarter turn."""
    centre_sigma: float = 0.0
    scale_sigma: float = 0.0
    """As a share of `scale`."""
    up_sigma: float = 0.0
    yaw_sigma: float = 0.0


@dataclass(frozen=True, slots=True)
class Observation:
    """One drone in one frame."""

    box: Box
    score: float
    id: int = 0
    """The same for one drone over time, from 1; 0 where nothing has tracked it."""
    measured: bool = True
    """False for a prediction through a miss."""
    appearance: Appearance | None = None
    box_sigma: float = 0.0
    """Of the box's width, as a share of it; 0 where the detector does not say."""


@dataclass(frozen=True, slots=True)
class Target:
    """One drone in metres, in the camera's optical frame."""

    observation: Observation
    position: Array
    velocity: Array
    covariance: Array
    """6 x 6, of position and then velocity."""
    measured: bool
    """False where this frame gave the filter nothing that it could use."""
    main: bool
    orientation: Array | None = None
    """camera_from_body as a 3 x 3 matrix, where the detector gives attitude."""
