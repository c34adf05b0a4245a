"""The `shape` estimator: the airframe's outline and apparent scale, fitted through the lens."""

import math
from dataclasses import dataclass, field

import numpy as np

from uav_detect.geometry import outline
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.fix import Fix
from uav_detect.geometry.view import view_from_body, view_through
from uav_detect.records import Array, Box, Observation

_EDGE_MARGIN_PX = 1.6
"""Detectors clip boxes at 0, at the last pixel or at the image's size."""
_EDGE_SIGMA = (0.4, 0.012)
"""An unknown detector's error in each edge: pixels, plus a share of the box's side across it."""
_OUTLINE_SIGMA = 0.03
"""How far an airframe's true outline is from the modelled one, as a share of its size."""
_SIZE_SIGMA = 0.02
"""The share by which the stated size and focal length are wrong before any calibration."""
_RANGE_RATE = 0.3
"""How fast, in m/s, the range of a drone that is partly hidden may be changing unseen."""
_STYLE_S = 3.0
"""How long a drone keeps to one style of flight."""
_WHITE_SHARE = 0.5
"""Of a network's error, the part that changes from one frame to the next."""

# Two points on each edge, clockwise from the left, as shares of the box.
_EDGE_POINTS = np.array(
    [(0, 0.85), (0, 0.15), (0.15, 0), (0.85, 0), (1, 0.15), (1, 0.85), (0.85, 1), (0.15, 1)]
)
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


@dataclass
class Recall:
    """What earlier frames of one drone say about this one."""

    stamp_ns: int = 0
    distance: float | None = None
    """Its range when its box was last whole."""
    styles: Array = field(default_factory=outline.STYLE_SHARES.copy)
    """How likely it is to be hovering, cruising and so on."""


def _cut_edges(box: Box, camera: Camera) -> list[bool]:
    gaps = (
        box.left + 0.5,
        box.top + 0.5,
        camera.width - 0.5 - box.right,
        camera.height - 0.5 - box.bottom,
    )
    # A box well past the edge was never clipped, so it is whole.
    return [abs(gap) < _EDGE_MARGIN_PX for gap in gaps]


def _level_from_view(up: Array) -> Array:
    x, y, z = up.tolist()
    return view_from_body(x, y, z, 0.0).T


def edge_planes(observation: Observation, camera: Camera) -> tuple[Array, Array, float]:
    """The inward normals of the box's edges in the view frame, that frame, and a pixel's angle."""
    box, look = observation.box, observation.appearance
    x, y = (look.x, look.y) if look else box.centre
    pixels = np.empty((10, 2))
    pixels[:8] = _EDGE_POINTS * (max(box.width, 1), max(box.height, 1)) + (box.left, box.top)
    pixels[8:] = (x, y), (x + 1, y)
    rays = camera.rays(pixels)
    camera_from_view, pixel_angle = view_through(rays[8], rays[9])
    in_view = rays[:8] @ camera_from_view
    first, second = in_view[0::2], in_view[1::2]
    normals = first[:, _NEXT] * second[:, _LAST] - first[:, _LAST] * second[:, _NEXT]
    normals /= np.sqrt((normals * normals).sum(axis=1))[:, None]
    return normals, camera_from_view, pixel_angle


def shape(
    observation: Observation,
    camera: Camera,
    airframe: Airframe,
    up: Array,
    stamp_ns: int,
    recall: Recall,
) -> Fix:
    """`up` is against gravity. `recall` is read and brought up to date."""
    box, look = observation.box, observation.appearance
    normals, camera_from_view, pixel_angle = edge_planes(observation, camera)
    up_in_view, cut = up @ camera_from_view, _cut_edges(box, camera)

    sides = np.array([box.width, box.height] * 2)
    edge = (_EDGE_SIGMA[0] + _EDGE_SIGMA[1] * sides) / max(box.size, 1)
    attitude = None
    if look:
        attitude = view_from_body(look.up_x, look.up_y, look.up_z, look.yaw)
        reach = outline.reach_of_known(airframe, normals @ attitude, look.up_sigma, look.yaw_sigma)
        edge[:] = math.hypot(observation.box_sigma, _OUTLINE_SIGMA) / math.sqrt(2)
    else:
        reach = outline.reach_of_any(airframe, normals @ _level_from_view(up_in_view).T)
    sigmas = edge * airframe.size
    # The range at which the width, or the height, alone would fit.
    opening = normals[:2, 2] + normals[2:, 2]
    mean_reach = reach.mean(axis=1)
    by_width, by_height = ((mean_reach[:2] + mean_reach[2:]) / opening).tolist()

    elapsed_s = (stamp_ns - recall.stamp_ns) * 1e-9
    if look:
        position, spread, noise, _ = outline.fit(normals, reach, sigmas)
    elif any(cut):
        held = (
            None
            if recall.distance is None
            else (recall.distance, 0.04 * recall.distance + _RANGE_RATE * elapsed_s)
        )
        position, spread, noise = _fit_cut(normals, reach, sigmas, cut, (by_width, by_height), held)
    else:
        keep = math.exp(-elapsed_s / _STYLE_S)
        styles = keep * recall.styles + (1 - keep) * outline.STYLE_SHARES
        position, spread, noise, weights = outline.fit(
            normals, reach, sigmas, styles[outline.STYLE_OF]
        )
        recall.styles = np.bincount(outline.STYLE_OF, weights)
        recall.stamp_ns, recall.distance = stamp_ns, float(position[2])
    white = np.sqrt(noise.diagonal()) * _WHITE_SHARE
    slow = np.sqrt(spread.diagonal() + noise.diagonal() * (1 - _WHITE_SHARE**2))

    by_outline = float(position[2])
    if look:
        by_scale = airframe.size / (look.scale * pixel_angle)
        outline_sigma = math.inf if any(cut) else math.hypot(white[2], slow[2]) / by_outline
        share = look.scale_sigma**2 / (look.scale_sigma**2 + outline_sigma**2)
        distance = by_scale * (by_outline / by_scale) ** share
        # Both come from one network's view of one crop, so they are no surer together than apart.
        across = look.centre_sigma * pixel_angle
        total = distance * np.array([across, across, min(look.scale_sigma, outline_sigma)])
        position = np.array([0.0, 0.0, distance])
        white, slow = total * _WHITE_SHARE, total * math.sqrt(1 - _WHITE_SHARE**2)

    distance = float(position[2])
    cues = (
        (0.0, 0.0, 0.0)
        if any(cut)
        else tuple(math.log(r / distance) for r in (by_width, by_height, by_outline))
    )
    return Fix(
        camera_from_view @ position,
        camera_from_view,
        white,
        slow,
        np.array([airframe.size * 0.01, airframe.size * 0.01, distance * _SIZE_SIGMA]),
        None if attitude is None else camera_from_view @ attitude,
        any(cut),
        (*cues, float(up_in_view[2])),
    )


def _fit_cut(
    normals: Array,
    reach: Array,
    sigmas: Array,
    cut: list[bool],
    by_side: tuple[float, float],
    last_range: tuple[float, float] | None,
) -> tuple[Array, Array, Array]:
    """What is in view gives only the farthest that the drone can be, so the range is held."""
    farthest = min(by_side)
    distance, sigma = last_range or (farthest * 0.8, farthest * 0.2)
    distance = min(distance, farthest)
    planes = np.vstack([normals, (0, 0, 1)])
    wanted = np.vstack([reach, np.full(reach.shape[1], distance)])
    errors = np.append(sigmas * np.where(cut, 100, 5), 1e-3 * distance)
    position, spread, noise, _ = outline.fit(planes, wanted, errors)
    return position, spread + np.diag([0, 0, sigma**2]), noise / 4
