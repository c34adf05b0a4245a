"""Which Fast DDS profile the launch files give their processes."""

from types import SimpleNamespace

import pytest

import full_ros  # noqa: F401

# isort: split
from uav_detect_launch.stack import dds_environment


@pytest.mark.parametrize(
    ("distro", "variable", "file"),
    [
        ("jazzy", "FASTRTPS_DEFAULT_PROFILES_FILE", "DEFAULT_FASTRTPS_PROFILES.xml"),
        ("lyrical", "FASTDDS_DEFAULT_PROFILES_FILE", "DEFAULT_FASTDDS_PROFILES.xml"),
    ],
)
def test_ours_goes_where_the_release_looks_unless_the_user_has_one(
    distro, variable, file, tmp_path, monkeypatch
):
    def added(**environment):
        return dds_environment(SimpleNamespace(environment={"ROS_DISTRO": distro, **environment}))

    monkeypatch.chdir(tmp_path)
    assert list(added()) == [variable]
    assert not added(**{variable: "mine.xml"})
    (tmp_path / file).touch()
    assert not added()
