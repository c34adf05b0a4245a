"""A whole recording's poses, in a temporary file, so that a long flight takes no more memory."""

import sqlite3
import weakref
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from uav_detect.errors import InputError
from uav_detect.geometry.history import PoseSeries, Stamped
from uav_detect.records import Array


class StoredSeries(PoseSeries):
    def __init__(self, max_gap_s: float) -> None:
        super().__init__(max_gap_s)
        # With no name, SQLite makes a file once its cache is full, and nothing is left behind.
        self._store = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._store.close)
        self._store.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -256;"
            "CREATE TABLE poses (stamp INTEGER PRIMARY KEY, pose BLOB)"
        )

    def _run(self, query: str, *values: Any) -> list[Any]:
        try:
            return self._store.execute(query, values).fetchall()
        except sqlite3.OperationalError as error:
            raise InputError(
                f"cannot keep the poses in a temporary file: {error}; make room, or set TMPDIR"
            ) from error

    def _keep(self, stamp_ns: int, pose: Sequence[float]) -> None:
        self._run("INSERT OR IGNORE INTO poses VALUES (?, ?)", stamp_ns, array("d", pose))

    def _around(self, stamp_ns: int) -> tuple[Stamped | None, Stamped | None]:
        before, after = (
            self._run(f"SELECT * FROM poses WHERE stamp {side} LIMIT 1", stamp_ns)
            for side in ("< ? ORDER BY stamp DESC", ">= ? ORDER BY stamp")
        )
        return _stamped(before), _stamped(after)

    def clear(self) -> None:
        self._run("DELETE FROM poses")
        self.freezes.clear()

    @property
    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM poses")[0][0])

    @property
    def latest_ns(self) -> int | None:
        latest: int | None = self._run("SELECT max(stamp) FROM poses")[0][0]
        return latest

    @property
    def stamps_ns(self) -> Sequence[int]:
        return [stamp for (stamp,) in self._run("SELECT stamp FROM poses ORDER BY stamp")]

    def table(self) -> Array:
        rows = self._run("SELECT pose FROM poses ORDER BY stamp")
        return np.frombuffer(bytearray().join(pose for (pose,) in rows)).reshape(-1, 7)


def _stamped(rows: list[Any]) -> Stamped | None:
    return (rows[0][0], array("d", rows[0][1])) if rows else None
