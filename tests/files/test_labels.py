"""Key points, classes, lists and sizes in other tools' labels."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from samples import write
from uav_detect.errors import InputError
from uav_detect.learn.datasets import split_recordings
from uav_detect.learn.drone_classes import drone_classes
from uav_detect.learn.frame_labels import read_labels

ROW, BOX = "0 0.7 0.25 0.4 0.25", pytest.approx((49.5, 9.5, 40, 20))
CORNERS = ("0.52 0.15", "0.88 0.15", "0.88 0.35", "0.52 0.35")


def picture(root, name="a", row=ROW, grey=90):
    write(root / f"labels/{name}.txt", row)
    (root / "images").mkdir(exist_ok=True)
    cv2.imwrite(str(root / f"images/{name}.png"), np.full((80, 100, 3), grey, np.uint8))


def boxes(path, frame=1, classes=()):
    result = SimpleNamespace(shot=SimpleNamespace(number=frame, file=""), size=(100, 80))
    return list(read_labels(path, path / "flight.mp4", classes)(result).values())


def coco(root, width, height, bbox):
    content = {
        "images": [{"id": 1, "file_name": "frame_1.png", "width": width, "height": height}],
        "categories": [{"id": 1, "name": "drone"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": bbox}],
    }
    return write(root / "all.json", json.dumps(content)).parent


@pytest.mark.parametrize("flag", ["", " 2"])
def test_key_points_need_their_shape_and_leave_the_box_as_it_is(tmp_path, flag):
    picture(tmp_path, "a1", " ".join([ROW, *(x + flag for x in CORNERS)]))
    with pytest.raises(InputError, match="kpt_shape"):
        boxes(tmp_path)
    write(tmp_path / "data.yaml", f"names: [drone]\nkpt_shape: [4, {2 + bool(flag)}]")
    assert boxes(tmp_path) == boxes(tmp_path / "labels") == [BOX]
    assert split_recordings([tmp_path])[0][0].labels[0].box == BOX


@pytest.mark.parametrize(
    "other", ["not-drone", "No_Drone", "nondrone", "not a UAV", "drone shadow", "squad", "bird"]
)
def test_a_class_that_only_mentions_a_drone_is_none(tmp_path, other):
    drones = {"Drone", "nano-drone", "sUAS", "quadcopter"}
    assert drone_classes({*drones, other}, (), tmp_path) == drones


def test_the_only_class_with_boxes_is_no_drone_where_another_is_declared(tmp_path):
    picture(tmp_path, "a1")
    write(tmp_path / "data.yaml", "names: [bird, drone]")
    assert boxes(tmp_path) == []


@pytest.mark.parametrize(
    "text",
    [
        "frame,class,left,top,width,height\n1,bird,1,1,5,5\n1,drone,49.5,9.5,40,20\n",
        "1,1,1,1,5,5,1,1,1.0\n1,2,49.5,9.5,40,20,1,2,1.0\n",
    ],
)
def test_a_table_of_labels_has_classes_too(tmp_path, text):
    write(tmp_path / "labels.txt", "bird\ndrone\n")
    assert boxes(write(tmp_path / "gt.txt", text)) == [BOX]
    assert boxes(tmp_path / "gt.txt", classes=["bird"]) == [(1, 1, 5, 5)]


def test_boxes_drawn_on_a_copy_of_another_size_are_scaled(tmp_path):
    assert boxes(coco(tmp_path / "coco", 200, 160, [100, 20, 80, 40])) == [BOX]
    assert boxes(coco(tmp_path / "unsized", 0, None, [50, 10, 40, 20])) == [BOX]
    voc = """<annotation><size><width>50</width><height>40</height></size><object><name>x</name>
    <bndbox><xmin>25</xmin><ymin>5</ymin><xmax>45</xmax><ymax>15</ymax></bndbox></object></annotation>"""
    assert boxes(write(tmp_path / "voc/frame_1.xml", voc).parent) == [BOX]
    with pytest.raises(InputError, match="100x80, but its labels are for 80x100"):
        boxes(coco(tmp_path / "turned", 80, 100, [10, 50, 20, 40]))


def test_lists_and_notes_are_no_labels(tmp_path):
    write(tmp_path / "obj_train_data/frame_000000.txt", ROW)
    write(tmp_path / "train.txt", "data/obj_train_data/frame_000000.PNG\n")
    write(tmp_path / "fold2.txt", "data/obj_train_data/frame_000000.PNG\n")
    write(tmp_path / "valid.txt", "")
    write(tmp_path / "README.dataset.txt", "Made in the lab")
    assert boxes(tmp_path) == [BOX]


def test_lists_say_which_pictures_are_for_training(tmp_path):
    for n in range(4):
        picture(tmp_path, f"shot_{n}", grey=n)
    write(tmp_path / "train.txt", "./images/shot_0.png\nC:\\gone\\images\\shot_2.png\n")
    write(tmp_path / "val.txt", "shot_1\n")
    found = [{int(x.image[0, 0, 0]) for x in part} for part in split_recordings([tmp_path])]
    assert found == [{0, 2}, {1}]


def test_an_unfinished_run_is_never_learnt_from(tmp_path):
    picture(tmp_path / ".partial-x", grey=1)
    for root in (tmp_path, tmp_path / ".partial-x"):
        with pytest.raises(InputError, match="no finished data set"):
            split_recordings([root])
    picture(tmp_path, grey=2)
    assert {int(x.image[0, 0, 0]) for x in split_recordings([tmp_path])[0]} == {2}
