import pytest
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from graph import header
from tiny_models import EXPORTS, PICTURE, TARGET
from uav_detect.io import ros_messages
from uav_detect.nodes.detector import Detector


def test_the_node_runs_someone_elses_model(graph, tmp_path):
    graph.start(Detector, model=EXPORTS["ultralytics"].save(tmp_path), classes=["drone"])
    found, camera = graph.listen(Detection2DArray, "detections"), graph.speak(Image, "image")
    graph.connected("detector")
    (seen,) = graph.exchange(camera, ros_messages.image(header(0), PICTURE), found).detections
    centre = seen.bbox.center.position
    assert (centre.x, centre.y, seen.bbox.size_x) == pytest.approx((*TARGET.centre, TARGET.width))
    assert graph.status("detector")["model"].startswith("model.onnx@")
