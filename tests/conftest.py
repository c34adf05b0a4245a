import logging
import os
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tracker_stream import LOOPBACK, STAND_IN

try:
    from hypothesis import HealthCheck, settings
except ModuleNotFoundError:
    raise pytest.UsageError(
        f"{sys.executable} lacks what the tests need. In the clone, run `make setup` and "
        "`source tools/env.sh`; then build again with `colcon build --cmake-clean-cache`."
    ) from None

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_sessionfinish(session, exitstatus):
    """With no full ROS 2 all launch modules skip, which must not fail `colcon test`."""
    counts = session.config.pluginmanager.get_plugin("terminalreporter").stats
    only_skips = "skipped" in counts and "deselected" not in counts
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and only_skips:
        session.exitstatus = pytest.ExitCode.OK


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("UAV_DETECT_DATA"):
        pytest.skip("UAV_DETECT_DATA does not name the folder of outside data")
    return Path(os.environ["UAV_DETECT_DATA"])


@pytest.fixture(scope="session")
def opengl():
    from uav_detect.errors import InputError
    from uav_detect.simulate.renderer import Renderer

    try:
        Renderer(16)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def cli(capsys):
    """Runs uav-detect in this process. It must succeed, or complain of `fails`."""
    from uav_detect.cli.main import main

    def run(*arguments, fails=None):
        with pytest.raises(SystemExit) as stop:
            main([str(x) for x in arguments])
        out, err = capsys.readouterr()
        if fails is None:
            assert not stop.value.code, err
        else:
            errors = [line for line in err.splitlines() if line.startswith("error: ")]
            assert stop.value.code == 1 and len(errors) == 1 and fails in errors[0], err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def datastream_server(tmp_path, monkeypatch):
    """A listening socket, and a stand-in for `motioncapture` that will connect to it."""
    (tmp_path / "motioncapture.py").write_text(STAND_IN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with socket.create_server((LOOPBACK, 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture
def warned(monkeypatch):
    """The warnings given so far."""
    texts = []
    logger = logging.getLogger("uav_detect")
    monkeypatch.setattr(logger, "warning", lambda text, *values: texts.append(text % values))
    return texts
