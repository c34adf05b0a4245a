import json
import resource
import tracemalloc

import cv2
import numpy as np
import pytest

from samples import write
from uav_detect.errors import InputError
from uav_detect.learn.cutouts import cutouts
from uav_detect.learn.datasets import split_photos, split_recordings
from uav_detect.learn.pictures import Label, Picture
from uav_detect.records import Appearance, Box

VOC = """<annotation><filename>gone/{}.jpg</filename><object><name>UAV</name>
<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60</xmax><ymax>30</ymax></bndbox></object></annotation>"""
ROW = "0 0.4 0.25 0.4 0.25\n"


def picture(path, grey=90):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((80, 100, 3), grey, np.uint8))


def yolo(root):
    picture(root / "train/images/a.jpg")
    write(root / "train/labels/a.txt", "\ufeff" + ROW.replace("\n", "\r\n"))


def darknet(root):
    picture(root / "obj_train_data/a.png")
    write(root / "obj_train_data/a.txt", "1 0.2 0.125 0.6 0.125 0.6 0.375 0.2 0.375\n")
    write(root / "obj.names", "bird\ndrone\n")


def voc(root):
    picture(root / "JPEGImages/a.jpg")
    write(root / "Annotations/a.xml", VOC.format("a"))


def coco(root):
    picture(root / "train/a.jpg")
    content = {
        "images": [{"id": 7, "file_name": "a.jpg"}],
        "categories": [{"id": 0, "name": "objects"}, {"id": 1, "name": "thing"}],
        "annotations": [{"image_id": 7, "category_id": 1, "bbox": [20, 10, 40, 20]}],
    }
    write(root / "train/_annotations.coco.json", json.dumps(content))


def yolo_with_decimal_commas(root):
    yolo(root)
    write(root / "train/labels/a.txt", ROW.replace(".", ","))


def voc_in_capitals(root):
    voc(root)
    write(root / "Annotations/a.xml", VOC.upper().replace(">20<", "> 20,0 <"))


def coco_of_texts(root):
    coco(root)
    file = root / "train/_annotations.coco.json"
    write(file, file.read_text().replace('"category_id": 1', '"iscrowd": "0", "category_id": "1"'))


@pytest.mark.parametrize(
    "make", [yolo, darknet, voc, coco, yolo_with_decimal_commas, voc_in_capitals, coco_of_texts]
)
def test_each_format_gives_the_same_box(tmp_path, make):
    make(tmp_path)
    (label,) = split_recordings([tmp_path])[0][0].labels
    assert label.drone and label.box == pytest.approx((19.5, 9.5, 40, 20))


def test_a_corrupt_picture_or_label_is_named_and_skipped(tmp_path, monkeypatch):
    skipped = []
    monkeypatch.setattr("uav_detect.learn.datasets._skip", skipped.append)
    yolo(tmp_path)
    write(tmp_path / "train/images/broken.jpg", "not a picture")
    picture(tmp_path / "train/images/odd.jpg")
    write(tmp_path / "train/labels/odd.txt", "0 20 10 40\n")
    assert len(split_recordings([tmp_path])[0]) == 2
    assert len(skipped) == 2 and "odd.txt" in skipped[0] and "broken.jpg" in skipped[1]


def test_frames_of_one_recording_are_never_split(tmp_path):
    for flight in range(4):
        for frame in range(5):
            picture(tmp_path / f"images/flight{flight}_{frame:04d}.png", grey=flight)
            write(tmp_path / f"labels/flight{flight}_{frame:04d}.txt", ROW)
    training, validation = (
        {int(x.image[0, 0, 0]) for x in part} for part in split_recordings([tmp_path])
    )
    assert (training, validation) == ({0, 1, 2}, {3})


def test_a_data_sets_own_index_does_not_make_it_one_of_clips(tmp_path):
    yolo(tmp_path)
    write(tmp_path / "index.csv", "file,weather\na.jpg,rain\n")
    assert len(split_recordings([tmp_path])[0]) == 2


def test_pictures_are_kept_exactly_and_not_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("uav_detect.learn.shelf._FILE_BYTES", 1_000_000)
    for grey in range(100):
        picture(tmp_path / f"images/{grey:03d}.png", grey)
        write(tmp_path / f"labels/{grey:03d}.txt", ROW)
    tracemalloc.start()
    kept = [x.image for x in split_recordings([tmp_path])[0]] + split_photos([tmp_path])[0]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < sum(x.size for x in kept) / 5
    assert [set(np.unique(x)) for x in kept[:200]] == [{n // 2} for n in range(200)]


def test_no_room_for_the_pictures_names_the_way_out(tmp_path):
    yolo(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(InputError, match="set TMPDIR"):
            split_recordings([tmp_path])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_among_several_classes_the_drones_must_be_known(tmp_path):
    darknet(tmp_path)
    write(tmp_path / "obj_train_data/a.txt", ROW + ROW.replace("0", "1", 1))
    write(tmp_path / "obj.names", "gull\nmine\n")
    with pytest.raises(InputError, match="gull, mine; name the drone's with --class"):
        split_recordings([tmp_path])
    assert [x.drone for x in split_recordings([tmp_path], ["mine"])[0][0].labels] == [False, True]


def drawn_drone(span):
    """A dark bar that fills this share of its box's width, before a plain wall."""
    image, reach = np.full((90, 160, 3), 200, np.uint8), round(50 * span)
    image[35:55, 80 - reach : 80 + reach] = 30
    look = Appearance(80, 45, 100, 0, -1, 0, 0)
    return Picture(image, (Label(Box(29.5, 34.5, 100, 20), look),))


@pytest.mark.parametrize(
    ("spans", "count"), [([1] * 12 + [0.75] * 3, 12), ([0.75] * 12, 12), ([1] * 2 + [0.3] * 12, 0)]
)
def test_drones_are_cut_out_where_enough_are_as_whole_as_they_get(spans, count):
    assert len(cutouts([drawn_drone(span) for span in spans])) == count
