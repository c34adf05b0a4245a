"""One frame's estimate of a position, before any filtering."""

from dataclasses import dataclass

from uav_detect.records import Array


@dataclass(frozen=True, slots=True)
class Fix:
    """Errors are standard deviations in metres along the view frame's axes: across, down, range."""

    position: Array
    camera_from_view: Array
    white: Array
    """The error that is new in each frame."""
    slow: Array
    """The error that lasts while the attitude and the background do."""
    constant: Array
    """The error that lasts the whole flight: the airframe's size and the calibration."""
    orientation: Array | None = None
    cut: bool = False
    """Whether the image's edge hides a part of the drone."""
    cues: tuple[float, ...] = ()
    """What a fitted correction of the range may go by."""
