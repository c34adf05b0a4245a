"""From one flight to a parameter file: first the rig, then the detector."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from uav_detect.calibrate import detector
from uav_detect.calibrate.align import align, best, find_start
from uav_detect.calibrate.flight import Flight, gather
from uav_detect.calibrate.physical import Physical, Value, fit_clock, fit_physical, matched
from uav_detect.errors import InputError
from uav_detect.evaluate.truth import Truth
from uav_detect.geometry import poses
from uav_detect.geometry.airframe import Airframe
from uav_detect.geometry.locator import up_of
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.truth_files import Clock
from uav_detect.mocap.up_axis import TO_Z_UP, body_from_airframe, up_axis
from uav_detect.offline import Lenses, Result
from uav_detect.pipeline import correction_key
from uav_detect.records import Array
from uav_detect.settings import Settings

_log = logging.getLogger("uav_detect")
_OFFSETS_S = np.arange(-0.6, 0.601, 0.02)
_ANY_AIRFRAME = Airframe(0.4, 0.4, 0.15)
"""A start for when the size is to be fitted. Ranges are then wrong by one fitted factor."""
_FEWEST_FOR_NOISE = 60
_MOST_FOR_NOISE = 4000
_SHORTEST_S, _FAR, _FAR_DEG = 5.0, 0.3, 10.0


@dataclass(frozen=True)
class Findings:
    rig: dict[str, Any]
    """Settings that hold for any detector."""
    detector: dict[str, Any]
    values: list[Value]
    notes: list[str]


def known_mount(flight: Flight, truth: Truth) -> Array | None:
    try:
        return truth.rig.mount(
            truth.rig.tracker(flight.camera_frame), flight.camera_frame, flight.origin_ns
        )
    except InputError:
        return None


def export_start(
    results: Iterable[Result], lenses: Lenses, truth: Truth, settings: Settings
) -> float:
    """The time in an export with no clock at which the first of these frames was taken."""
    flight = gather(results, lenses, truth, load_airframe(settings))
    return find_start(flight, known_mount(flight, truth)) + flight.origin_ns / 1e9


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(float(x), 6) for x in values]


def _compare(known: Array, fitted: Array) -> None:
    change = poses.inverse(known) @ fitted
    shift = float(np.linalg.norm(change[:3, 3]))
    turn_deg = math.degrees(2 * math.acos(min(abs(poses.quaternion(change)[3]), 1)))
    if shift > _FAR or turn_deg > _FAR_DEG:
        _log.warning(
            "the fitted camera is %.0f cm and %.0f degrees from where it was said to be; unless "
            "that was wrong, fly across the whole view and calibrate again",
            *(100 * shift, turn_deg),
        )


def _fit_rig(
    flight: Flight, truth: Truth, airframe: Airframe, settings: Settings
) -> tuple[Physical, list[Value], dict[str, Any]]:
    if truth.clock is Clock.FRAMES:
        start = best(align(flight, _OFFSETS_S, np.eye(4)))
        rig, values = fit_clock(flight, Physical(np.eye(4), np.eye(4), start.offset_s, start.gain))
        return rig, values, {"time_offset": round(float(rig.offset_s), 5)}
    mount, offset_s = known_mount(flight, truth), truth.rig.offset_ns / 1e9
    if truth.clock is Clock.NONE:
        offset_s = find_start(flight, None)
    start = best(align(flight, offset_s + _OFFSETS_S))
    guess = start.mount.copy()
    tracker = truth.rig.tracker(flight.camera_frame)
    if tracker:
        guess[:3, 3] = 0
    carrier, target = (
        x.mean(flight.sightings.times + start.offset_s) for x in (flight.tracker, flight.target)
    )
    bodies = [carrier] * bool(tracker) + [target] * truth.has_rotation
    axis = up_axis(truth.rig.world, carrier @ start.mount, bodies, settings)
    world_up, offset = TO_Z_UP[axis][2, :3], settings.target_offset
    body = poses.matrix(offset) if offset else body_from_airframe(axis, target)
    default = Physical(guess if mount is None else mount, body, offset_s)
    rig, values = fit_physical(
        flight, start, default, mount is not None, truth.has_rotation, airframe, world_up
    )
    if mount is not None:
        _compare(mount, rig.mount)
    found: dict[str, Any] = {"target_body": truth.rig.target(flight.camera_frame)}
    if tracker:
        found["tracker_body"] = tracker
    found["camera_mount" if tracker else "camera_pose"] = _rounded(poses.numbers(rig.mount))
    if truth.has_rotation:
        found["target_offset"] = _rounded(poses.numbers(rig.body_from_airframe))
    if truth.clock is Clock.SECONDS:
        # An export's offset is only when it was started, which no other flight shares.
        found["time_offset"] = round(float(rig.offset_s), 5)
    world_from_tracker = flight.tracker.at(flight.sightings.times + rig.offset_s)[1]
    up = world_from_tracker.inv().apply(world_up).mean(axis=0) @ rig.mount[:3, :3]
    found["camera_up"] = _rounded(up / np.linalg.norm(up))
    return rig, values, found


def calibrate(
    results: Iterable[Result], lenses: Lenses, truth: Truth, settings: Settings
) -> Findings:
    sized = bool(settings.airframe or settings.airframe_size)
    airframe = load_airframe(settings) if sized else _ANY_AIRFRAME
    flight = gather(results, lenses, truth, airframe)
    rig, values, found = _fit_rig(flight, truth, airframe, settings)
    seen = matched(flight, rig)
    positions = rig.truth(flight, seen.times)[0]
    notes = [f"{len(seen)} boxes on the target, in {flight.frames} frames."]
    if (span_s := float(np.ptp(seen.times))) < _SHORTEST_S:
        _log.warning(
            "the boxes span only %.1f s, so the fit may be far worse than its sigmas say", span_s
        )

    up = found.get("camera_up", settings.camera_up)
    if not sized:
        airframe = detector.fit_size(seen, positions, up_of(Settings(camera_up=up)), airframe)
        found["airframe_size"] = _rounded((airframe.length, airframe.width, airframe.height))
        notes.append(
            f"No airframe was given, so its size is what the boxes suggest: {airframe.width:.3f} "
            f"m wide and {airframe.height:.3f} m high. Measure it before you run `label`."
        )
    elif not 0.8 < rig.gain < 1.25:
        notes.append(
            f"The drone looks {rig.gain:.2f} times the size of the airframe given. Check that size."
        )

    if len(seen) < _FEWEST_FOR_NOISE or np.median(np.diff(seen.times)) > 0.25:
        notes.append(
            "These boxes are too few, or too far apart, to learn a detector's bias and noise from."
        )
        return Findings(found, {}, values, notes)
    motion = detector.motion_of(seen.times, positions)
    rows = np.arange(min(len(seen), _MOST_FOR_NOISE)) + max(len(seen) - _MOST_FOR_NOISE, 0) // 2
    trial = Settings(camera_up=up, max_coast=settings.max_coast).updated(motion)
    correction, more = detector.fit_correction(seen.only(rows), positions[rows], airframe, trial)
    of_detector = {
        "correction_model": correction_key(flight.detector, settings),
        "correction": _rounded(correction.numbers()),
        **motion,
    }
    return Findings(found, of_detector, values + more, notes)
