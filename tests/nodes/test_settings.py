"""Settings that change, or that a node cannot work with."""

import pytest
from rclpy.parameter import Parameter

from samples import write
from uav_detect.errors import InputError
from uav_detect.nodes.evaluator import Evaluator
from uav_detect.nodes.geometry import Geometry


def fitted(graph, folder):
    values = f"airframe: ardrone2, airframe_size: [0.6, 0.6, 0.2], correction: {[0.5] * 24}"
    file = write(folder / "params.yaml", f"/**:\n  ros__parameters: {{{values}}}\n")
    return graph.start(Geometry, params=str(file), autostart=False)


def test_another_airframe_drops_what_was_fitted_to_the_last(graph, tmp_path):
    node = fitted(graph, tmp_path)
    assert node.set_parameters([Parameter("airframe", value="tello")])[0].successful
    assert graph.transition("geometry", "configure")
    assert node._ranger.airframe.width < 0.25 and not node.settings.correction
    assert [node.get_parameter(x).value for x in ("airframe_size", "correction")] == ["", ""]


@pytest.mark.parametrize(
    ("changes", "width"),
    [({"airframe": "ardrone2"}, 0.6), ({"airframe": "tello", "airframe_size": [0.3] * 3}, 0.3)],
)
def test_a_size_stays_with_its_own_airframe(graph, tmp_path, changes, width):
    node = fitted(graph, tmp_path)
    changes = [Parameter(name, value=x) for name, x in changes.items()]
    assert node.set_parameters_atomically(changes).successful
    assert graph.transition("geometry", "configure")
    assert node._ranger.airframe.width == pytest.approx(width)


def test_a_refused_airframe_drops_nothing(graph, tmp_path):
    node = fitted(graph, tmp_path)
    assert graph.transition("geometry", "configure")
    assert (
        "airframe changes" in node.set_parameters([Parameter("airframe", value="tello")])[0].reason
    )
    assert list(node.get_parameter("airframe_size").value) == [0.6, 0.6, 0.2]


@pytest.mark.parametrize(
    ("overrides", "simulated", "state"),
    [({}, True, "unconfigured"), ({"use_sim_time": False, "autostart": True}, False, "active")],
)
def test_a_parameter_file_sets_the_clock_and_autostart(
    graph, tmp_path, overrides, simulated, state
):
    values = "{airframe: tello, use_sim_time: true, autostart: false}"
    file = write(tmp_path / "params.yaml", f"/**:\n  ros__parameters: {values}\n")
    node = graph.start(Geometry, params=str(file), **overrides)
    assert (node.get_clock().ros_time_is_active, graph.state("geometry")) == (simulated, state)


def test_a_live_change_that_the_node_refuses_is_not_kept(graph, monkeypatch):
    def refuse(node, settings):
        raise InputError("no such class")

    monkeypatch.setattr(Geometry, "settings_changed", refuse)
    node = graph.start(Geometry, airframe="tello")
    assert node.set_parameters([Parameter("classes", value="dron")])[0].reason == "no such class"
    assert node.get_parameter("classes").value == "" and graph.state("geometry") == "active"


@pytest.mark.parametrize(
    "name", ["file", "file/report", "dangling/report", pytest.param("x" * 300, id="long")]
)
def test_a_report_dir_that_cannot_be_written_fails_the_configure(graph, tmp_path, name):
    write(tmp_path / "file", "mine")
    (tmp_path / "dangling").symlink_to(tmp_path / "unmounted")
    graph.start(Evaluator, report_dir=str(tmp_path / name))
    assert graph.state("evaluator") == "unconfigured"
    assert "\n" not in graph.status("evaluator")["message"]


def test_checking_a_report_dir_makes_no_folder(graph, tmp_path):
    graph.start(Evaluator, report_dir=str(tmp_path / "flight/report"))
    assert graph.state("evaluator") == "active" and not list(tmp_path.iterdir())
