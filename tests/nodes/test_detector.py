import array
import threading

import cv2
import pytest
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import ObservationArray
from vision_msgs.msg import Detection2DArray

from graph import header
from samples import sample_boxes, sample_frames
from uav_detect.geometry.camera import Camera
from uav_detect.io import images, messages, ros_messages
from uav_detect.io.box_files import read_boxes
from uav_detect.io.sources import open_source
from uav_detect.nodes import detector
from uav_detect.nodes.detector import Detector
from uav_detect.nodes.geometry import Geometry
from uav_detect.nodes.health import Health
from uav_detect.nodes.worker import Worker


def frame(index):
    return ros_messages.image(header(index), sample_frames()[index])


def test_each_image_gets_one_answer_with_its_stamp_and_a_bad_one_stops_nothing(graph):
    graph.start(Detector)
    found, camera = graph.listen(Detection2DArray, "detections"), graph.speak(Image, "image")
    graph.connected("detector")
    graph.exchange(camera, frame(0), found)
    camera.publish(
        Image(
            header=header(1),
            width=640,
            height=360,
            step=7,
            encoding="bgr8",
            data=array.array("B", b"abc"),
        )
    )
    answer = graph.exchange(camera, frame(2), found)
    assert answer.header == header(2) and len(found) == 2
    centre = answer.detections[0].bbox.center.position
    assert (centre.x, centre.y) == pytest.approx(sample_boxes()[2].centre, abs=4)
    assert not graph.exchange(
        camera, ros_messages.image(header(3), sample_frames()[0] * 0), found
    ).detections
    graph.until(lambda: graph.status("detector")["malformed"] == "1")
    assert "step of 7" in graph.status("detector")["message"]
    assert "ExecutionProvider" in graph.status("detector")["provider"]


def test_a_best_effort_camera_with_zero_stamps_is_heard(graph):
    graph.start(Detector)
    found, camera = (
        graph.listen(ObservationArray, "observations"),
        graph.speak(Image, "image", qos_profile_sensor_data),
    )
    small = ros_messages.image(Header(), cv2.resize(sample_frames()[0], (64, 36)))
    graph.until(lambda: camera.publish(small) or found)
    assert messages.stamp_ns(found[0].header) > 0


def test_a_silent_detector_says_what_it_awaits_and_what_would_fit(graph):
    graph.speak(Image, "/elsewhere/image_raw", listeners=0)
    graph.start(Detector)
    graph.until(
        lambda: (
            "/uav_detect/image; topics that would fit: /elsewhere/image_raw"
            in graph.status("detector")["message"]
        )
    )


def test_the_debug_image_is_drawn_only_for_a_listener(graph, monkeypatch):
    ranges, draw = [], detector.annotated
    monkeypatch.setattr(
        detector, "annotated", lambda *given: ranges.append(given[2]) or draw(*given)
    )
    node = graph.start(Detector)
    graph.start(Geometry, airframe="ardrone2")
    graph.calibrate()
    found, camera = graph.listen(ObservationArray, "observations"), graph.speak(Image, "image")
    graph.connected("detector", "geometry")
    for index in range(3):
        graph.exchange(camera, frame(index), found)
    assert not ranges and not node.count_subscribers("targets")
    pictures = graph.listen(Image, "debug_image")
    graph.until(lambda: node.count_subscribers("targets"))
    for index in range(3, 12):
        picture = graph.exchange(camera, frame(index), pictures)
    assert (images.decode(picture) != sample_frames()[11]).any() and 2 < ranges[-1][1] < 4


def test_a_setting_changes_the_answers_live(graph):
    node = graph.start(Detector)
    found, camera = graph.listen(ObservationArray, "observations"), graph.speak(Image, "image")
    graph.connected("detector")
    pair = cv2.vconcat([sample_frames()[0]] * 2)
    counts = []
    for index in range(7):
        if index == 3:
            assert node.set_parameters([Parameter("max_targets", value=1)])[0].successful
        counts.append(
            len(graph.exchange(camera, ros_messages.image(header(index), pair), found).observations)
        )
    assert counts[2] == 2 and counts[5:] == [1, 1]


def test_a_slow_worker_skips_to_the_newest_frame():
    started, release, finished, done, health = (
        threading.Event(),
        threading.Event(),
        threading.Event(),
        [],
        Health(),
    )

    def process(item):
        started.set()
        release.wait()
        done.append(item)
        if item == 99:
            finished.set()

    worker = Worker(process, health)
    worker.offer(0)
    started.wait()
    for item in range(1, 100):
        worker.offer(item)
    release.set()
    assert finished.wait(60)
    worker.stop()
    assert done[-1] == 99 and len(done) <= 12 and health.dropped == 100 - len(done)


def test_a_real_clip_published_as_images_gives_detections_and_tf(graph, data):
    graph.start(Detector)
    graph.start(Geometry, airframe="phantom4")
    graph.calibrate(Camera(640, 512, 800, 800, 320, 256))
    found, transforms = graph.listen(Detection2DArray, "detections"), graph.listen(TFMessage, "/tf")
    camera, clip = graph.speak(Image, "image"), data / "halmstad/V_DRONE_110"
    graph.connected("detector", "geometry")
    labels, hits = read_boxes(clip / "gt.txt"), 0
    with open_source(str(clip / "video.mp4")) as source:
        for shot, _ in zip(source.shots, range(60), strict=False):
            answer = graph.exchange(
                camera, ros_messages.image(header(shot.number), shot.pixels()), found
            )
            centres = [
                (x.bbox.center.position.x, x.bbox.center.position.y) for x in answer.detections
            ]
            hits += any(labels[shot.number][0].box.contains(*centre) for centre in centres)
    assert hits >= 50
    graph.until(lambda: len(transforms) >= 50)
    assert transforms[-1].transforms[0].transform.translation.z > 5
