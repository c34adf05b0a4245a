"""The target's size and outline, from which its range follows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uav_detect.errors import InputError
from uav_detect.records import Array

SIZE_LIMITS = (0.005, 5.0)


@dataclass(frozen=True)
class Airframe:
    """A quadrotor's bounding box, with its propellers' sweep and any guards, in metres.

    The rest are shares: the rotors' radius of the shorter side, and their guards' top and
    bottom of the height, from its centre.
    """

    length: float
    width: float
    height: float
    rotor_radius: float = 0.22
    rotor_top: float = 0.45
    rotor_bottom: float = 0.15

    def __post_init__(self) -> None:
        low, high = SIZE_LIMITS
        for name in ("length", "width", "height"):
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(
                    f"the airframe's {name} is {value:g}, outside {low} to {high}; "
                    "sizes are in metres, not centimetres or millimetres"
                )
        if self.height > 3 * self.size:
            raise InputError(
                f"the airframe's height is {self.height:g}, over thrice its width; are all sizes "
                "in metres?"
            )
        if not (
            0 < self.rotor_radius <= 0.5 and -0.5 <= self.rotor_bottom <= self.rotor_top <= 0.5
        ):
            raise InputError(
                "rotor_radius is a share from 0 to 0.5, and rotor_bottom <= rotor_top from -0.5 "
                "to 0.5"
            )

    @property
    def size(self) -> float:
        """The length that a network's apparent scale refers to."""
        return (self.length + self.width) / 2

    def stretched(self, wider: float, taller: float) -> "Airframe":
        width, length = self.width * wider, self.length * wider
        height = min(
            max(self.height * taller, 0.05 * width, SIZE_LIMITS[0]), 2 * min(width, length)
        )
        return replace(self, length=length, width=width, height=height)

    @cached_property
    def outline(self) -> Array:
        """Points, [N, 3], whose convex hull stands for the airframe: rotors, body and feet."""
        radius = self.rotor_radius * min(self.length, self.width)
        x, y, z = self.length / 2 - radius, self.width / 2 - radius, self.height
        corner = [
            (x + radius * math.cos(angle), y + radius * math.sin(angle), level * z)
            for angle in np.linspace(0, math.pi / 2, 4)
            for level in (self.rotor_top, self.rotor_bottom)
        ]
        corner += [(x, y, -z / 2), (x / 2, y / 8, z / 2)]
        signs = np.array([(1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1)])
        return np.asarray((signs[:, None] * corner).reshape(-1, 3))


PRESETS = {
    "ardrone2": Airframe(0.5065, 0.5065, 0.1259, 0.245, 0.23, -0.135),
    "bebop2": Airframe(0.328, 0.382, 0.089, 0.23, 0.5, 0.35),
    "crazyflie2": Airframe(0.11, 0.11, 0.029, 0.205, 0.5, 0.4),
    "f450": Airframe(0.558, 0.558, 0.11, 0.215, 0.5, 0.4),
    "phantom4": Airframe(0.487, 0.487, 0.196, 0.246, 0.5, 0.42),
    "tello": Airframe(0.165, 0.17, 0.041, 0.23, 0.5, 0.35),
}
