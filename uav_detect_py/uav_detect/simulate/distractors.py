"""Things that are not drones but are drawn like them, so that a network cannot go by the seams."""

import math

from numpy.random import Generator

from uav_detect.simulate.mesh import Builder, Mesh, Paint


def _any_paint(rng: Generator) -> Paint:
    return Paint(int(rng.integers(Paint.BLADE)))


def _bird(rng: Generator, solids: Builder) -> None:
    solids.blob((0, 0, 0), (rng.uniform(0.35, 0.6), 0.14, 0.14), Paint.BODY)
    solids.blob((0.5, 0, 0.05), (0.14, 0.08, 0.08), Paint.BODY)
    solids.rod((-0.3, 0, 0), (-0.75, 0, 0), 0.08, Paint.BODY, 2.0, 0.2)
    inner, outer = rng.uniform(-0.7, 1.1), rng.uniform(-0.9, 0.3)
    chord, sweep = rng.uniform(0.14, 0.28), rng.uniform(0, 0.5)
    for side in (-1, 1):
        y, z = 0.55 * math.cos(inner), 0.55 * math.sin(inner)
        tip = (
            -sweep,
            side * (y + 0.6 * math.cos(inner + outer)),
            z + 0.6 * math.sin(inner + outer),
        )
        solids.rod((0, 0, 0), (0.1, side * y, z), chord, Paint.BODY, 1.0, 0.15)
        solids.rod((0.1, side * y, z), tip, chord, Paint.BODY, 0.2, 0.15)


def _aircraft(rng: Generator, solids: Builder) -> None:
    girth, sweep, span = rng.uniform(0.08, 0.14), rng.uniform(0, 0.5), rng.uniform(0.7, 1.3)
    solids.blob((0, 0, 0), (1, girth, girth), Paint.BODY, 0.8)
    solids.rod((-0.8, 0, 0), (-1, 0, 0.4), 0.04, Paint.TRIM, 0.6, 3.0)
    for side in (-1, 1):
        solids.rod((0.15, 0, 0), (0.15 - sweep, side * span, 0.08), 0.2, Paint.BODY, 0.4, 0.15)
        solids.rod((-0.85, 0, 0), (-0.95, side * 0.35, 0.05), 0.1, Paint.BODY, 0.5, 0.15)
        if sweep > 0.25:
            solids.blob((0.2, side * 0.35, -0.1), (0.14, 0.06, 0.06), Paint.METAL, 0.6)


def _furniture(rng: Generator, solids: Builder) -> None:
    """A table, stool or chair."""
    x, y, height, leg = rng.uniform((0.4, 0.4, 0.6, 0.03), (1, 1, 1.6, 0.08))
    solids.blob((0, 0, 0), (x, y, rng.uniform(0.03, 0.15)), Paint.BODY, rng.uniform(0.1, 0.8))
    for a, b in ((x, y), (x, -y), (-x, y), (-x, -y)):
        solids.rod((0.85 * a, 0.85 * b, 0), (a, b, -height), leg, Paint.FRAME)
    if rng.random() < 0.5:
        solids.blob((-x, 0, 0.7), (0.06, y, 0.5), Paint.BODY, 0.4)


def _stand(rng: Generator, solids: Builder) -> None:
    """A tripod, lamp, plant or swivel chair: spokes from a post."""
    spokes, drop = int(rng.choice([3, 3, 5, 7, 11])), rng.uniform(-1.5, 2.0)
    radius, flatness, top = rng.uniform((0.02, 0.2, 0.4), (0.12, 1, 2.0))
    for spoke in range(spokes):
        angle = spoke * 2 * math.pi / spokes
        tip = (math.cos(angle), math.sin(angle), -drop + (spokes > 5) * rng.uniform(-0.6, 0.6))
        solids.rod((0, 0, 0), tip, radius, Paint.FRAME, 0.5, flatness)
    solids.rod((0, 0, 0), (0, 0, top), 0.05, Paint.METAL)
    solids.blob((0, 0, top), rng.uniform(0.1, 0.7, 3), _any_paint(rng), rng.uniform(0.2, 1))


def _appliance(rng: Generator, solids: Builder) -> None:
    """A keyboard, shelf or screen: a slab with rows of small parts."""
    half = rng.uniform((0.3, 0.6, 0.04), (0.7, 1.2, 0.5))
    solids.blob((0, 0, 0), half, _any_paint(rng), rng.uniform(0.1, 0.4))
    paint, rows, columns = _any_paint(rng), int(rng.integers(1, 4)), int(rng.integers(1, 7))
    for row in range(rows):
        for column in range(columns):
            x, y = (2 * row + 1) / rows - 1, (2 * column + 1) / columns - 1
            size = (0.7 * half[0] / rows, 0.7 * half[1] / columns, 0.06)
            solids.blob(half * (x * 0.9, y * 0.9, 1), size, paint, 0.3)


def _junk(rng: Generator, solids: Builder) -> None:
    spread = rng.uniform(0.15, 1, 3)
    for _ in range(rng.integers(1, 9)):
        centre, kind = rng.uniform(-1, 1, 3) * spread, rng.random()
        if kind < 0.45:
            solids.blob(centre, rng.uniform(0.05, 0.6, 3), _any_paint(rng), rng.uniform(0.1, 1.2))
        elif kind < 0.85:
            end = rng.uniform(-1.3, 1.3, 3) * spread
            solids.rod(centre, end, rng.uniform(0.015, 0.15), _any_paint(rng))
        else:
            radius, depth = rng.uniform((0.2, 0.04), (0.7, 0.6))
            wall = [(radius, 0), (radius + 0.06, 0), (radius + 0.06, depth), (radius, depth)]
            solids.lathe(centre, [*wall, wall[0]], _any_paint(rng))


def _rotor(rng: Generator, solids: Builder) -> None:
    """A fan, or one propeller on its arm, as a drone's own camera sees it."""
    blades, spinning = int(rng.integers(2, 6)), rng.random() < 0.6
    solids.rod((0, 0, 0.05), (0, 0, -rng.uniform(0.1, 0.5)), rng.uniform(0.08, 0.25), Paint.METAL)
    end = (rng.uniform(0, 1.6), 0, rng.uniform(-1, 0.6))
    solids.rod((0, 0, -0.15), end, rng.uniform(0.03, 0.12), Paint.FRAME)
    if spinning:
        solids.lathe((0, 0, 0), [(0.0, 0.03), (1.0, 0.01), (1.0, -0.01), (0.0, -0.03)], Paint.BLUR)
    for blade in range(blades):
        angle = blade * 2 * math.pi / blades
        tip, paint = (math.cos(angle), math.sin(angle), 0), Paint.BLUR if spinning else Paint.BLADE
        solids.rod((0, 0, 0), tip, rng.uniform(0.06, 0.14), paint, rng.uniform(0.6, 2), 0.2, 4)


_KINDS = (
    _rotor,
    _stand,
    _bird,
    _bird,
    _bird,
    _aircraft,
    _aircraft,
    _furniture,
    _stand,
    _appliance,
    _junk,
    _junk,
    _junk,
)


def distractor(rng: Generator) -> Mesh:
    solids = Builder()
    _KINDS[rng.integers(len(_KINDS))](rng, solids)
    return solids.mesh()
