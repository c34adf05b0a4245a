"""The rigid bodies' poses, by name: those that a source gives, or those that move on TF."""

import math
from collections import defaultdict
from collections.abc import Sequence

from uav_detect.errors import InputError
from uav_detect.geometry.history import PoseSeries, TransformHistory
from uav_detect.geometry.stored_series import PoseStore, StoredSeries
from uav_detect.mocap.names import body_name, is_called, is_guess, is_output, is_telling
from uav_detect.mocap.strays import Strays
from uav_detect.settings import Settings

MOST_BODIES = 256
_JUMP = 0.1
"""No body moves this many metres from one pose to the next."""


class Bodies:
    """With no horizon, all of a recording's poses are kept, on disk."""

    def __init__(self, settings: Settings, horizon_s: float = math.inf) -> None:
        self.settings, self._horizon_s = settings, horizon_s
        self._store = None if math.isfinite(horizon_s) else PoseStore()
        self.strays = Strays()
        self.tf = TransformHistory(self._new_series)
        self._given: dict[str, PoseSeries] = {}
        self._given_world, self._guessed = "", True
        self._aliases: dict[str, str] = {}
        self._reaches: dict[str, float] = {}
        self.unturned: set[str] = set()
        """The bodies of which only the position is known."""
        self._estimated: set[str] = set()

    def _new_series(self) -> PoseSeries:
        gap_s, horizon_s = self.settings.max_gap, self._horizon_s
        return StoredSeries(gap_s, self._store) if self._store else PoseSeries(gap_s, horizon_s)

    def expect(self, name: str) -> PoseSeries:
        """Makes a body known before its first pose, so that another is not taken for it."""
        body = body_name(name)
        if body not in self._given:
            if len(self._given) == MOST_BODIES:
                raise InputError(f"{name} is one rigid body more than the limit of {MOST_BODIES}")
            self._given[body] = self._new_series()
            self._guessed &= is_guess(name, self.settings)
        return self._given[body]

    def forget(self, name: str) -> None:
        body = body_name(name)
        self._given.pop(body, None)
        self._reaches.pop(body, None)
        self._aliases.pop(body, None)
        self.unturned.discard(body)
        self._estimated.discard(body)

    def add(
        self,
        name: str,
        stamp_ns: int,
        pose: Sequence[float],
        world: str = "",
        frame: str = "",
        has_rotation: bool = True,
        estimated: bool = False,
    ) -> bool:
        """Takes the fields of a Reading. False for what a source sends of a hidden body."""
        series, body = self.expect(name), body_name(name)
        self._given_world = world.strip("/") or self._given_world
        if estimated:
            self._estimated.add(body)
        if frame:
            # Where every body's odometry calls it base_link, that name tells none of them.
            alias = body_name(frame)
            self._aliases[alias] = body if self._aliases.get(alias, body) == body else ""
        if not PoseSeries.is_pose(pose):
            return False
        # Some sources put a hidden body at the very origin; a simulated one may truly be there.
        reach, last = math.hypot(*pose[:3]), self._reaches.get(body)
        if last is not None:
            turned = body not in self.unturned
            if (not reach and last) or (turned and not has_rotation):
                return False
            if (not last and reach > _JUMP) or (has_rotation and not turned):
                series.clear()
        self._reaches[body] = reach
        (self.unturned.discard if has_rotation else self.unturned.add)(body)
        return series.add(stamp_ns, pose)

    def forget_after(self, stamp_ns: int) -> None:
        """Empties each series that has got past this time, as when a bag has looped."""
        for series in (*self._given.values(), *(x for *_, x in self.tf.moving())):
            if (series.latest_ns or 0) > stamp_ns:
                series.clear()

    def _chosen(self) -> tuple[str, dict[str, PoseSeries]]:
        if self._given and not self._guessed:
            return self._given_world, self._given
        worlds: dict[str, dict[str, PoseSeries]] = defaultdict(dict)
        # Odometry that names no motion capture gives way to whatever moves on TF.
        telling, moves, last_resort = set(), False, self._given.keys() <= self._estimated
        for parent, child, series in self.tf.moving():
            if self.tf.is_fixed(parent) and not is_output(child, self.settings, self.tf):
                worlds[parent][body_name(child)] = series
                if is_telling(parent, self.settings) or is_telling(child, self.settings):
                    telling.add(parent)
                moves |= not self.tf.is_fixed(child)
        if not worlds or (self._given and not telling and not (last_resort and moves)):
            return self._given_world, self._given
        # Poses under different parents, such as an odometry's, cannot be compared.
        world = max(worlds, key=lambda parent: (parent in telling, len(worlds[parent])))
        return world, worlds[world]

    @property
    def bodies(self) -> dict[str, PoseSeries]:
        return self._chosen()[1]

    @property
    def world(self) -> str:
        """The frame that the bodies' poses are in."""
        return self._chosen()[0]

    @property
    def on_tf(self) -> bool:
        """Whether there are no bodies but TF's."""
        return not self._given or self.bodies is not self._given

    def find(self, name: str) -> str | None:
        bodies, exact = self.bodies, body_name(name)
        for body in (self._aliases.get(exact), exact):
            if body in bodies:
                return body
        found = [body for body in bodies if is_called(body, name)]
        return found[0] if len(found) == 1 else None
