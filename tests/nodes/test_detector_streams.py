"""The detector on video, stray stamps, frozen pictures and a mistyped setting."""

import array

import pytest
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, Image
from uav_detect_interfaces.msg import ObservationArray

from graph import header
from samples import sample_boxes, sample_frames
from tiny_models import EXPORTS
from uav_detect.io import ros_messages
from uav_detect.nodes.detector import Detector
from uav_detect.nodes.remote_frame import RemoteFrame
from videos import packets


def started(graph, kind=Image, topic="image"):
    graph.start(Detector)
    found, camera = graph.listen(ObservationArray, "observations"), graph.speak(kind, topic)
    graph.connected("detector")
    return camera, found


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_video_is_answered_frame_by_frame(graph, codec):
    camera, found = started(graph, CompressedImage, "image/compressed")
    for index, data in packets(sample_frames()[:5], codec):
        message = CompressedImage(header=header(index), format=codec, data=array.array("B", data))
        assert graph.exchange(camera, message, found).header == header(index)
    (seen,) = map(ros_messages.observation, found[-1].observations)
    assert seen.box.iou(sample_boxes()[4]) > 0.7


@pytest.mark.parametrize(("stamp", "shown", "said"), [(10**5, 5, "out of line"), (5, 4, "frozen")])
def test_a_stray_or_frozen_image_is_dropped_and_the_track_goes_on(graph, stamp, shown, said):
    camera, found = started(graph)
    for index in range(8):
        if index == 5:
            camera.publish(ros_messages.image(header(stamp), sample_frames()[shown]))
        else:
            graph.exchange(camera, ros_messages.image(header(index), sample_frames()[index]), found)
    assert [x.header for x in found] == [header(x) for x in range(8) if x != 5]
    assert {y.id for x in found for y in x.observations} == {1}
    graph.until(lambda: said in graph.status("detector")["message"])


def test_a_mistyped_class_is_refused_and_the_old_one_stays(graph, tmp_path):
    node = graph.start(Detector, model=EXPORTS["ultralytics"].save(tmp_path), classes=["drone"])
    (result,) = node.set_parameters([Parameter("classes", value=["dorne"])])
    assert not result.successful and "did you mean 'drone'" in result.reason
    assert node.settings.classes == ("drone",)


def test_frame_windows_is_not_asked_for_no_windows():
    assert RemoteFrame(0, 64, 36, client=None).crop([]) == []
