"""A whole recording's poses, in a temporary file, so that a long flight takes no more memory."""

import itertools
import sqlite3
import weakref
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.history import PoseSeries, Stamped
from uav_detect.records import Array


class PoseStore:
    """One file and one cache, however many series there are."""

    def __init__(self) -> None:
        # With no name, SQLite makes a file once its cache is full, and nothing is left behind.
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -1024;"
            "CREATE TABLE poses (series, stamp, pose, PRIMARY KEY (series, stamp)) WITHOUT ROWID"
        )
        self.keys = itertools.count()

    def run(self, query: str, *values: Any) -> list[Any]:
        try:
            return self._database.execute(query, values).fetchall()
        except sqlite3.OperationalError as error:
            raise InputError(
                f"cannot keep the poses in a temporary file: {error}; make room, or set TMPDIR"
            ) from error


class StoredSeries(PoseSeries):
    def __init__(self, max_gap_s: float, store: PoseStore) -> None:
        super().__init__(max_gap_s)
        self._store, self._key = store, next(store.keys)

    def _run(self, action: str, clause: str = "", *values: Any) -> list[Any]:
        return self._store.run(f"{action} FROM poses WHERE series = ? {clause}", self._key, *values)

    def _keep(self, stamp_ns: int, pose: Sequence[float]) -> None:
        query = "INSERT OR IGNORE INTO poses VALUES (?, ?, ?)"
        self._store.run(query, self._key, stamp_ns, array("d", pose))

    def _around(self, stamp_ns: int) -> tuple[Stamped | None, Stamped | None]:
        before, after = (
            self._run("SELECT stamp, pose", f"AND stamp {side} LIMIT 1", stamp_ns)
            for side in ("< ? ORDER BY stamp DESC", ">= ? ORDER BY stamp")
        )
        return _stamped(before), _stamped(after)

    def clear(self) -> None:
        self._run("DELETE")
        self.freezes.clear()

    @property
    def count(self) -> int:
        return int(self._run("SELECT count(*)")[0][0])

    @property
    def latest_ns(self) -> int | None:
        latest: int | None = self._run("SELECT max(stamp)")[0][0]
        return latest

    @property
    def stamps_ns(self) -> Sequence[int]:
        return [stamp for (stamp,) in self._run("SELECT stamp", "ORDER BY stamp")]

    def table(self) -> Array:
        rows = self._run("SELECT pose", "ORDER BY stamp")
        return np.frombuffer(bytearray().join(pose for (pose,) in rows)).reshape(-1, 7)


def _stamped(rows: list[Any]) -> Stamped | None:
    return (rows[0][0], array("d", rows[0][1])) if rows else None
