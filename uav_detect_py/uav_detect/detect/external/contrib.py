"""OpenCV's packages all install as `cv2`, so a plain one can overwrite the one with contrib."""

from operator import attrgetter

import cv2

from uav_detect.errors import InputError


def require_contrib(attribute: str, needed_by: str) -> None:
    """`attribute` is a dotted name under `cv2`."""
    try:
        attrgetter(attribute)(cv2)
    except AttributeError:
        raise InputError(
            f"{needed_by} needs OpenCV's contrib modules, which this OpenCV {cv2.__version__} "
            "lacks; uninstall every opencv-* package, then install opencv-contrib-python-headless"
        ) from None
