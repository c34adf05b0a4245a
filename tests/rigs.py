"""Short flights of exact boxes, as bags whose drivers, names and faults can be chosen."""

from dataclasses import replace

import numpy as np

from recordings import write_ros2
from samples import EPOCH_NS, boxes_text, exact_box, flight, metrics, seen_at, write
from uav_detect.geometry import poses
from uav_detect.io.bag_writer import camera_info, header, jpeg_image, make, transform
from uav_detect.io.images import jpeg
from uav_detect.simulate.flights import MOUNT
from uav_detect.simulate.takes import THESIS_LENS

PATH = flight()
IMAGES, INFO = "/drone/front/image_raw/compressed", "/drone/front/camera_info"
BLANK = jpeg(np.full((360, 640, 3), 128, np.uint8), 10)


def vicon(head, name, pose):
    return [(f"/vicon/{name}/{name}", transform(head, f"vicon/{name}/{name}", pose))]


def entries(driver=vicon, bodies=None, parent="vicon/tracker/tracker", axes=None, seconds=2):
    """25 frames a second. `bodies` give poses by time; `axes` turns the world and every body."""
    axes = np.eye(4) if axes is None else axes
    bodies = {"tracker": PATH.world_from_tracker} | (bodies or {"target": PATH.world_from_target})
    mount = transform(
        header(EPOCH_NS, parent), "optical", poses.numbers(axes @ poses.matrix(MOUNT))
    )
    found = [("/tf_static", EPOCH_NS, make("tf2_msgs/TFMessage", [mount]))]
    for tick in range(100 * seconds + 5):
        stamp_ns = EPOCH_NS + tick * 10**7
        for name, pose_at in bodies.items():
            if (pose := pose_at(tick / 100)) is not None:
                sent = driver(header(stamp_ns, "world"), name, poses.numbers(axes @ pose @ axes.T))
                found += [(topic, stamp_ns, message) for topic, message in sent]
        if tick % 4 == 0 and 0 < tick <= 100 * seconds:
            head = header(stamp_ns, "optical")
            found += [(INFO, stamp_ns, camera_info(head, THESIS_LENS))]
            found += [(IMAGES, stamp_ns, jpeg_image(head, BLANK))]
    return found


def moved(found, topic, to, frame=None):
    """With one topic renamed, and perhaps given another frame."""

    def reframed(message):
        return (
            message
            if frame is None
            else replace(message, header=replace(message.header, frame_id=frame))
        )

    return [(to, ns, reframed(x)) if name == topic else (name, ns, x) for name, ns, x in found]


def exact_boxes(seconds=2):
    return {n: exact_box(seen_at(PATH, n / 25)) for n in range(1, 25 * seconds + 1)}


def evaluated(cli, folder, bag, *options, boxes=None, fails=None):
    """The metrics of a bag, or of its entries, and what the terminal was told under `said`."""
    file = write(folder / "det.txt", boxes or boxes_text(exact_boxes()))
    bag = write_ros2(folder / "bag", bag) if isinstance(bag, list) else bag
    given = ["--boxes", file, "--airframe", "ardrone2", "--no-report", *options]
    said = cli("evaluate", bag, *given, "--out", folder / "out", fails=fails)
    return None if fails else metrics(folder / "out") | {"said": said.err}
