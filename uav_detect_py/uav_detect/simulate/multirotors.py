"""Procedural multirotors. Lengths are in half the spacing of neighbouring rotors."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from uav_detect.records import Array
from uav_detect.simulate.mesh import Builder, Mesh, Paint


@dataclass
class _Draft:
    """An airframe being drawn: its rotors' hubs, and the solids so far."""

    rng: Generator
    solids: Builder
    hubs: Array
    radius: float

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def any_paint(self, *paints: Paint) -> Paint:
        return paints[self.rng.integers(len(paints))]

    def arms(
        self,
        radius: float,
        paint: Paint,
        root: tuple[float, float] = (0.0, 0.0),
        drop: float = 0.15,
        taper: float = 1.0,
        flatness: float = 1.0,
    ) -> None:
        """`root` is where arms leave the body, as shares of the hub's x and y: (1, 0) is an H."""
        two_tone = paint == Paint.FRAME and self.chance(0.35)
        root_height = -drop - self.between(0, 0.15) * self.chance(0.5)
        for x, y, z in self.hubs:
            start = (x * root[0], y * root[1], root_height)
            colour = Paint.TRIM if two_tone and x > 0 else paint
            self.solids.rod(start, (x, y, z - drop), radius, colour, taper, flatness)

    def motors(self, radius: float, depth: float, paint: Paint) -> None:
        for x, y, z in self.hubs:
            self.solids.rod((x, y, z - depth), (x, y, z - 0.04), radius, paint, sides=8)
            self.solids.rod((x, y, z - 0.04), (x, y, z + 0.05), radius * 0.4, Paint.METAL, 0.5)

    def feet(self, length: float, radius: float, paint: Paint, along: float = 1.0) -> None:
        splay = self.between(0, 0.3) * length * self.chance(0.5)
        for x, y, z in self.hubs * (along, along, 1):
            end = (x * (1 + splay), y * (1 + splay), z - 0.15 - length)
            self.solids.rod((x, y, z - 0.15), end, radius, paint, self.between(0.5, 0.7))

    def skids(self, depth: float, radius: float, paint: Paint) -> None:
        half, spread = self.between(0.3, 0.7), self.between(0.45, 0.85)
        posts = (-half, half) if self.chance(0.7) else (0.0,)
        for side in (-1, 1):
            y = side * spread
            for x in posts:
                self.solids.rod((x * 0.7, side * 0.25, -0.3), (x, y, -depth), radius, paint)
            reach = half if len(posts) == 2 else half + 0.3
            self.solids.rod((-reach, y, -depth), (reach, y, -depth), radius, paint)

    def gimbal(self, x: float, z: float, size: float) -> None:
        paint = self.any_paint(Paint.BODY, Paint.DARK, Paint.METAL)
        self.solids.rod((x, 0, z + 2 * size), (x, 0, z), size * 0.4, paint)
        self.solids.blob((x, 0, z), (size, size * 1.2, size * 0.9), paint, self.between(0.3, 1))
        self.solids.rod((x, 0, z), (x + size * 1.3, 0, z), size * 0.6, Paint.DARK, sides=8)

    def rings(self, wall: float, low: float, high: float, arc: float = math.pi) -> None:
        """Guards round the rotors, `arc` radians to each side of the outward direction."""
        inner, outer = self.radius * 1.04, self.radius * 1.04 + wall
        lip = self.between(0, 0.6) * wall
        profile = [(inner, low), (outer - lip, low), (outer, high), (inner, high), (inner, low)]
        for x, y, z in self.hubs:
            out = math.atan2(y, x)
            self.solids.lathe((x, y, z), profile, Paint.GUARD, (out - arc, out + arc))
            for turn in (-0.8, 0.0, 0.8) if high - low < 0.12 else ():
                angle = out + turn * min(arc, 2.0)
                rim = (x + inner * math.cos(angle), y + inner * math.sin(angle), z + low)
                self.solids.rod((x, y, z - 0.2), rim, 0.02, Paint.GUARD, sides=4)

    def guards(self) -> None:
        """Thin clip-on guards, whole or outer arcs."""
        arc = math.pi if self.chance(0.4) else self.between(0.8, 1.9)
        self.rings(self.between(0.025, 0.06), -0.03, self.between(0.01, 0.08), arc)

    def propellers(self) -> None:
        blurred = self.chance(0.6)
        blades = 0 if blurred and self.chance(0.6) else 2 + self.chance(0.2)
        chord = self.radius * self.between(0.08, 0.16)
        for x, y, z in self.hubs:
            if blurred:
                disc = [(0.0, 0.025), (self.radius, 0.01), (self.radius, -0.01), (0.0, -0.025)]
                self.solids.lathe((x, y, z), disc, Paint.BLUR)
            phase = self.between(0, 2 * math.pi)
            for blade in range(blades):
                angle = phase + blade * 2 * math.pi / blades
                dx, dy = self.radius * math.cos(angle), self.radius * math.sin(angle)
                widest = (x + 0.35 * dx, y + 0.35 * dy, z)
                paint, width = (Paint.BLUR, 2 * chord) if blurred else (Paint.BLADE, chord)
                self.solids.rod(widest, (x, y, z), width, paint, 0.4, 0.3, 4)
                self.solids.rod(widest, (x + dx, y + dy, z + 0.02), width, paint, 0.45, 0.3, 4)

    def swept(self) -> Array:
        """Opposite corners of the square that each propeller turns in."""
        reach = np.array([self.radius, self.radius, 0.0])
        return np.concatenate([self.hubs + reach, self.hubs - reach])

    def markers(self) -> None:
        """Motion capture's reflective balls."""
        for _ in range(4):
            x, y, top = self.between(-0.6, 0.6), self.between(-0.4, 0.4), self.between(0.1, 0.3)
            self.solids.rod((x, y, -0.1), (x, y, top), 0.012, Paint.DARK, sides=3)
            self.solids.blob((x, y, top), (0.055, 0.055, 0.055), Paint.METAL)


def _hull(d: _Draft) -> None:
    """A foam hull of four touching rings round a long body, like an AR.Drone's."""
    wall = d.between(0.05, 0.16)
    d.radius = (d.between(0.9, 1.04) - wall) / 1.04
    depth = d.between(0.2, 0.45)
    d.rings(wall, -depth / 2, depth / 2)
    half = (d.between(0.8, 1.85), d.between(0.22, 0.45), d.between(0.18, 0.36))
    top = (d.between(-0.2, 0.1), 0, d.between(0.0, 0.22))
    d.solids.blob(top, half, d.any_paint(Paint.BODY, Paint.GUARD, Paint.GUARD), d.between(0.6, 1))
    belly = (d.between(0.6, 1.5), d.between(0.2, 0.35), d.between(0.1, 0.22))
    paint = d.any_paint(Paint.DARK, Paint.GUARD)
    d.solids.blob((d.between(0, 0.3), 0, -0.2), belly, paint, d.between(0.4, 1))
    d.arms(0.035, Paint.DARK, drop=0.2)
    d.motors(d.between(0.07, 0.16), 0.25, paint)
    if d.chance(0.85):
        d.feet(d.between(0.2, 0.5), d.between(0.06, 0.18), paint)


def _ducted(d: _Draft) -> None:
    """A whoop: deep ducts and a small canopy."""
    d.radius = d.between(0.72, 0.86)
    d.rings(d.between(0.04, 0.14), -d.between(0.12, 0.4), d.between(0.05, 0.2))
    half = (d.between(0.4, 1.0), d.between(0.25, 0.45), d.between(0.2, 0.5))
    d.solids.blob((0, 0, d.between(0.1, 0.4)), half, Paint.BODY, d.between(0.3, 1))
    d.arms(0.05, Paint.FRAME, drop=0.3)
    d.motors(0.14, d.between(0.3, 0.6), Paint.METAL)
    if d.chance(0.5):
        d.gimbal(0.7, d.between(0.2, 0.6), 0.2)


def _shell(d: _Draft) -> None:
    """One moulded shell with tall skids and a hanging camera, like a Phantom's."""
    d.radius = d.between(0.75, 0.97)
    half = (d.between(0.45, 0.7), d.between(0.38, 0.55), d.between(0.2, 0.36))
    d.solids.blob((0, 0, -0.32), half, Paint.BODY, d.between(0.6, 1))
    d.arms(d.between(0.18, 0.32), Paint.BODY, drop=0.26, taper=0.45, flatness=0.75)
    d.motors(d.between(0.11, 0.16), 0.36, d.any_paint(Paint.BODY, Paint.BODY, Paint.METAL))
    d.skids(d.between(0.9, 1.5), d.between(0.035, 0.065), Paint.BODY)
    if d.chance(0.8):
        d.gimbal(0.1, -d.between(0.75, 1.0), d.between(0.13, 0.22))
    if d.chance(0.15):
        d.guards()


def _folding(d: _Draft) -> None:
    """A long flat body with thin arms from its corners, like a Mavic's."""
    d.radius = d.between(0.65, 0.92)
    d.hubs[d.hubs[:, 0] < 0, 2] -= d.between(0, 0.25)
    half = (d.between(0.65, 1.0), d.between(0.26, 0.4), d.between(0.17, 0.3))
    d.solids.blob((0, 0, -0.25), half, Paint.BODY, d.between(0.3, 0.7))
    d.solids.blob(
        (-0.15, 0, -0.14), np.multiply(half, 0.7), d.any_paint(Paint.BODY, Paint.TRIM), 0.5
    )
    paint = d.any_paint(Paint.BODY, Paint.BODY, Paint.FRAME)
    d.arms(d.between(0.06, 0.12), paint, (d.between(0.3, 0.6), 0.25), 0.18, 0.75)
    d.motors(d.between(0.09, 0.13), 0.22, d.any_paint(Paint.DARK, Paint.METAL, Paint.BODY))
    length = d.between(0.15, 0.45)
    for x, y, z in d.hubs[(d.hubs[:, 0] > 0) | d.chance(0.3)]:
        d.solids.rod((x, y, z - 0.2), (x, y, z - 0.2 - length), 0.07, paint, 0.5)
    d.gimbal(half[0] * 0.9, -0.42, d.between(0.1, 0.17))


def _toy(d: _Draft) -> None:
    """A chunky body, tall motor pods and often guards, like a Tello's."""
    d.radius = d.between(0.6, 0.95)
    half = (d.between(0.5, 1.1), d.between(0.3, 0.55), d.between(0.2, 0.4))
    roundness = d.between(0.3, 1.1)
    d.solids.blob((0, 0, -0.35), half, d.any_paint(Paint.FRAME, Paint.BODY), roundness)
    d.solids.blob((0, 0, -0.2), np.multiply(half, (0.95, 0.95, 0.7)), Paint.BODY, roundness)
    paint = d.any_paint(Paint.FRAME, Paint.BODY)
    d.arms(d.between(0.06, 0.16), paint, (d.between(0, 0.5), 0.2), 0.35, d.between(0.6, 1))
    d.motors(d.between(0.1, 0.17), d.between(0.4, 0.65), paint)
    if d.chance(0.6):
        d.feet(d.between(0.45, 0.8), 0.07, paint, 1.0 if d.chance(0.7) else 0.4)
    if d.chance(0.55):
        d.guards()


def _fuselage(d: _Draft) -> None:
    """A long nose with a camera in it and a battery behind, on swept arms, like a Bebop's."""
    d.radius = d.between(0.7, 0.92)
    half = (d.between(0.9, 1.35), d.between(0.26, 0.42), d.between(0.24, 0.38))
    d.solids.blob((0.15, 0, -0.2), half, Paint.BODY, d.between(0.6, 1))
    battery = (half[0] * d.between(0.5, 0.7), half[1] * 0.95, half[2] * d.between(0.6, 0.9))
    d.solids.blob((-0.45, 0, -0.1), battery, d.any_paint(Paint.BODY, Paint.DARK), 0.5)
    d.solids.blob((0, 0, -0.38), np.multiply(half, (0.8, 0.9, 0.55)), Paint.DARK, 0.5)
    d.solids.blob((half[0] + 0.08, 0, -0.24), (0.13, 0.15, 0.15), Paint.DARK)
    paint = d.any_paint(Paint.DARK, Paint.DARK, Paint.FRAME)
    d.arms(d.between(0.06, 0.12), paint, (d.between(0.1, 0.4), 0.2), 0.3, 0.8)
    d.motors(d.between(0.1, 0.15), 0.3, d.any_paint(Paint.DARK, Paint.METAL, Paint.BODY))
    d.feet(d.between(0.35, 0.65), d.between(0.06, 0.1), paint, d.between(0.85, 1))
    if d.chance(0.12):
        d.guards()


def _board(d: _Draft) -> None:
    """A bare circuit board with a battery on top, like a Crazyflie's."""
    d.radius = d.between(0.6, 0.8)
    d.solids.blob((0, 0, -0.4), (0.5, 0.45, 0.04), Paint.DARK, 0.3)
    d.solids.blob((0, 0, -0.24), (0.45, 0.3, 0.12), d.any_paint(Paint.METAL, Paint.BODY), 0.2)
    if d.chance(0.5):
        d.solids.blob((0, 0, -0.05), (0.42, 0.42, 0.03), Paint.DARK, 0.2)
    d.arms(0.09, Paint.DARK, drop=0.4, flatness=0.4)
    d.motors(0.12, 0.55, Paint.METAL)
    d.feet(d.between(0.55, 0.75), 0.07, Paint.GUARD)


def _frame(d: _Draft) -> None:
    """A home-built X or H of plates and tubes, from a racer to a camera rig."""
    d.radius = min(d.between(0.55, 0.92), 3.6 / len(d.hubs))
    h_frame = len(d.hubs) == 4 and d.chance(0.25)
    length, width = d.between(0.9, 1.1) if h_frame else d.between(0.3, 0.8), d.between(0.2, 0.42)
    for level in range(d.rng.integers(2, 5)):
        share = 1.0 if level == 0 else d.between(0.4, 1.0)
        half = (length * share, width * d.between(0.6, 1), d.between(0.04, 0.16))
        centre = (d.between(-0.1, 0.1), 0, -0.18 + level * d.between(-0.12, 0.14))
        paint = d.any_paint(Paint.DARK, Paint.DARK, Paint.BODY, Paint.TRIM, Paint.METAL)
        d.solids.blob(centre, half, paint, d.between(0.15, 0.8))
    root = (d.between(0.6, 1.0), 0.0) if h_frame else (0.0, 0.0)
    d.arms(d.between(0.04, 0.13), Paint.FRAME, root, 0.2, d.between(0.6, 1), d.between(0.4, 1))
    d.motors(d.between(0.07, 0.15), d.between(0.18, 0.3), d.any_paint(Paint.DARK, Paint.METAL))
    if d.chance(0.35):
        d.skids(d.between(0.7, 1.4), d.between(0.025, 0.05), Paint.DARK)
        if d.chance(0.6):
            d.gimbal(0.1, -0.65, d.between(0.12, 0.22))
    elif d.chance(0.75):
        paint = d.any_paint(Paint.FRAME, Paint.DARK, Paint.GUARD)
        d.feet(d.between(0.2, 0.9), d.between(0.03, 0.08), paint, d.between(0.3, 1.0))
    if d.chance(0.35):
        top = (-0.25, 0.1, d.between(0.25, 0.6))
        d.solids.rod((-0.25, 0.1, -0.1), top, 0.018, Paint.DARK)
        d.solids.blob(top, (0.14, 0.14, 0.04), d.any_paint(Paint.DARK, Paint.BODY))
    if d.chance(0.15):
        d.guards()


STYLES: dict[str, tuple[Callable[[_Draft], None], float]] = {
    "hull": (_hull, 0.38),
    "ducted": (_ducted, 0.04),
    "shell": (_shell, 0.15),
    "folding": (_folding, 0.14),
    "toy": (_toy, 0.09),
    "board": (_board, 0.04),
    "frame": (_frame, 0.16),
    "fuselage": (_fuselage, 0.0),
}
"""Each style's drawing function, and its share of random draws. Training draws all alike too."""


def multirotor(rng: Generator, style: str | None = None) -> Mesh:
    """A new airframe of this style, or of any."""
    style = style or str(rng.choice(list(STYLES), p=[share for _, share in STYLES.values()]))
    rotors = int(rng.choice([6, 8])) if style == "frame" and rng.random() < 0.2 else 4
    angles = (np.arange(rotors) + 0.5) * 2 * math.pi / rotors
    hubs = math.sqrt(2) * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    if style in ("folding", "toy", "frame"):
        hubs[:, 1] *= rng.uniform(1.0, 1.25)
    draft = _Draft(rng, Builder(), hubs, 0.8)
    STYLES[style][0](draft)
    draft.propellers()
    if draft.chance(0.12):
        draft.markers()
    return draft.solids.mesh(draft.swept(), rotors == 4)


def with_propellers(rng: Generator, bare: Mesh) -> Mesh:
    """The mesh with new propellers, still or blurred, on any hubs that lack them."""
    if bare.hubs is None:
        return bare
    unit = float(np.ptp(bare.hubs[:, :2], axis=0).min()) / 2
    draft = _Draft(rng, Builder(), bare.hubs / unit, rng.uniform(0.8, 0.95))
    draft.propellers()
    swept = np.concatenate([draft.swept(), bare.vertices / unit])
    # Everything is centred on what is swept, which holds the blades but for their thickness.
    blades = draft.solids.mesh(swept)
    assert blades.extent is not None
    body = bare.vertices - unit * (swept.min(axis=0) + swept.max(axis=0)) / 2
    return Mesh(
        np.concatenate([body, blades.vertices * unit]),
        np.concatenate([bare.faces, blades.faces + len(body)]),
        np.concatenate([bare.paints, blades.paints]),
        blades.extent * unit,
        fourfold=True,
    )
