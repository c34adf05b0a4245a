"""The `shape` estimator: the airframe's outline and apparent scale, fitted through the lens."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from uav_detect.geometry import outline
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.camera import Camera
from uav_detect.geometry.fix import Fix
from uav_detect.geometry.view import normal_to, view_from_body, view_through
from uav_detect.records import Appearance, Array, Box, Observation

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
_ENOUGH_OF_THE_HEIGHT = 0.45
"""With this share of its height in view, a drone cut at the top or bottom shows all its width."""
_STYLE_S = 3.0
"""How long a drone keeps to one style of flight."""
_WHITE_SHARE = 0.5
"""Of a network's error, the part that changes from one frame to the next."""
_NETWORK_WHITE, _PER_DOUBT = np.array([1.0, 1.0, 3.0]), 10.0
"""A network's error in range lasts for some frames, so the filter must weigh each one less."""
_EYE = np.eye(3)

# Two points on each edge, clockwise from the left, as shares of the box.
_EDGE_POINTS = (
    (0, 0.85),
    (0, 0.15),
    (0.15, 0),
    (0.85, 0),
    (1, 0.15),
    (1, 0.85),
    (0.85, 1),
    (0.15, 1),
)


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


def edge_planes(observation: Observation, camera: Camera) -> tuple[Array, Array, float]:
    """The inward normals of the box's edges in the view frame, that frame, and a pixel's angle."""
    box, look = observation.box, observation.appearance
    x, y = (look.x, look.y) if look else box.centre
    width, height = max(box.width, 1), max(box.height, 1)
    pixels = [(box.left + u * width, box.top + v * height) for u, v in _EDGE_POINTS]
    *rays, centre, beside = camera.rays(np.array([*pixels, (x, y), (x + 1, y)])).tolist()
    camera_from_view, pixel_angle = view_through(centre, beside)
    normals = np.array(list(map(normal_to, rays[0::2], rays[1::2])))
    return normals @ camera_from_view, camera_from_view, pixel_angle


class _Edges(NamedTuple):
    """A box against an airframe's outline, in the view frame."""

    normals: Array
    reach: Array
    sigmas: Array
    cut: list[bool]
    by_width: float
    by_height: float
    """The ranges at which the width alone, and the height alone, would fit."""


def _edges(normals: Array, reach: Array, sigmas: Array, cut: list[bool]) -> _Edges:
    sums, slopes, count = reach.sum(axis=1).tolist(), normals[:, 2].tolist(), reach.shape[1]
    by_width, by_height = (
        (sums[at] + sums[at + 2]) / count / (slopes[at] + slopes[at + 2]) for at in (0, 1)
    )
    return _Edges(normals, reach, sigmas, cut, by_width, by_height)


def _from_whole_box(edges: _Edges, stamp_ns: int, recall: Recall) -> outline.OutlineFit:
    keep = math.exp((recall.stamp_ns - stamp_ns) * 1e-9 / _STYLE_S) if recall.distance else 0.0
    styles = keep * recall.styles + (1 - keep) * outline.STYLE_SHARES
    found = outline.fit(edges.normals, edges.reach, edges.sigmas, styles[outline.STYLE_OF])
    recall.styles = np.bincount(outline.STYLE_OF, found.weights)
    recall.stamp_ns, recall.distance = stamp_ns, float(found.position[2])
    return found


def _from_cut_box(edges: _Edges, stamp_ns: int, recall: Recall) -> outline.OutlineFit:
    """What is in view gives only the farthest that the drone can be, so the range is held."""
    farthest = min(edges.by_width, edges.by_height)
    if not any(edges.cut[::2]) and edges.by_width > _ENOUGH_OF_THE_HEIGHT * edges.by_height:
        distance, sigma = edges.by_width, 0.08 * edges.by_width
    elif recall.distance:
        distance = min(recall.distance, farthest)
        sigma = 0.04 * distance + _RANGE_RATE * (stamp_ns - recall.stamp_ns) * 1e-9
    else:
        distance, sigma = 0.8 * farthest, 0.2 * farthest
    planes = np.vstack([edges.normals, (0, 0, 1)])
    wanted = np.vstack([edges.reach, np.full(edges.reach.shape[1], distance)])
    errors = np.append(edges.sigmas * np.where(edges.cut, 100, 5), 1e-3 * distance)
    found = outline.fit(planes, wanted, errors)
    lasting = found.covariance + np.diag([0, 0, min(sigma, 0.3 * distance) ** 2])
    return found._replace(covariance=lasting, noise=found.noise / 4)


def _with_scale(
    found: outline.OutlineFit, cut: bool, look: Appearance, size: float, pixel_angle: float
) -> outline.OutlineFit:
    """The network's centre, and the ranges from its scale and from the outline, by their sigmas."""
    distance, sigma = size / (look.scale * pixel_angle), look.scale_sigma
    if not cut:
        by_outline = found.position[2]
        outline_sigma = math.sqrt(found.covariance[2, 2] + found.noise[2, 2]) / by_outline
        distance *= (by_outline / distance) ** (sigma**2 / (sigma**2 + outline_sigma**2))
        # Both come from one network's view of one crop, so they are no surer together than apart.
        sigma = min(sigma, outline_sigma)
    across = look.centre_sigma * pixel_angle
    noise = _EYE * [(x * distance) ** 2 for x in (across, across, sigma)]
    return outline.OutlineFit(np.array([0.0, 0.0, distance]), 0 * noise, noise, found.weights)


def shape(
    observation: Observation,
    camera: Camera,
    airframe: Airframe,
    up: Array,
    stamp_ns: int,
    recall: Recall,
) -> Fix | None:
    """`up` is against gravity. `recall` is brought up to date. None where the lens has no rays."""
    box, look = observation.box, observation.appearance
    normals, camera_from_view, pixel_angle = edge_planes(observation, camera)
    (up_x, up_y, up_z), cut = (up @ camera_from_view).tolist(), _cut_edges(box, camera)
    left, top, right, bottom = normals[:, 2].tolist()
    if not (pixel_angle > 0 and left + right > 0 and top + bottom > 0 and camera.covers(box)):
        return None

    if look:
        axes = view_from_body(look.up_x, look.up_y, look.up_z, look.yaw)
        reach = outline.reach_of_known(airframe, normals @ axes, look.up_sigma, look.yaw_sigma)
        sigma = math.hypot(observation.box_sigma, _OUTLINE_SIGMA) / math.sqrt(2)
        edges = _edges(normals, reach, np.full(4, sigma * airframe.size), cut)
        found = outline.fit(normals, reach, edges.sigmas)
    else:
        reach = outline.reach_of_any(airframe, normals @ view_from_body(up_x, up_y, up_z, 0.0))
        pixels = _EDGE_SIGMA[0] + _EDGE_SIGMA[1] * np.array([box.width, box.height] * 2)
        pixels = np.hypot(pixels, observation.box_sigma * box.size / math.sqrt(2))
        edges = _edges(normals, reach, pixels * airframe.size / max(box.size, 1), cut)
        found = (_from_cut_box if any(cut) else _from_whole_box)(edges, stamp_ns, recall)
    ranges = (edges.by_width, edges.by_height, found.position[2])
    if not min(ranges) > 0:
        return None
    if look:
        found = _with_scale(found, any(cut), look, airframe.size, pixel_angle)

    distance, noise = float(found.position[2]), found.noise.diagonal()
    white = np.sqrt(noise) * _WHITE_SHARE
    if look:
        # Its sigmas suppose that it is looking at a drone. Where it doubts that, it errs by more.
        white *= _NETWORK_WHITE * (1 + _PER_DOUBT * (1 - observation.score))
    return Fix(
        camera_from_view @ found.position,
        camera_from_view,
        white,
        np.sqrt(found.covariance.diagonal() + noise * (1 - _WHITE_SHARE**2)),
        np.array([airframe.size * 0.01, airframe.size * 0.01, distance * _SIZE_SIGMA]),
        camera_from_view @ axes if look else None,
        any(cut),
        (*(0.0 if any(cut) else math.log(x / distance) for x in ranges), up_z),
    )
