"""Darknet's .cfg and .weights files."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import write
from tiny_models import SCORE, darknet, patch_at
from uav_detect.detect import session
from uav_detect.detect.detector import open_detector
from uav_detect.errors import InputError
from uav_detect.frame import ImageFrame
from uav_detect.settings import Settings

# In these, a space stands for a line break.
STEM = """[net] width=64 height=32 channels=3
[convolutional] batch_normalize=1 filters=8 size=3 stride=2 pad=1 activation=leaky
[maxpool] size=2 stride=2 """
HEAD = " [convolutional] filters=14 size=1 activation={} [{}] classes=2 "
YOLO = HEAD.format("linear", "yolo") + "num=3 anchors=4,6,9,5,12,14 "
NETWORKS = {
    "v2": "[maxpool] size=2 stride=2 [maxpool] size=2 stride=1 [route] layers=-3 [reorg] stride=2 "
    "[route] layers=-1,-3"
    + HEAD.format("linear", "region")
    + "num=2 anchors=0.5,0.7,1.2,0.9 softmax=1",
    "v3": "[convolutional] filters=8 size=3 pad=1 activation=leaky [shortcut] from=-2 "
    f"activation=linear [maxpool] size=2 stride=2 {YOLO} mask=1,2 [route] layers=-3 "
    f"[upsample] stride=2 [route] layers=-1,1 {YOLO} mask=0,1",
    "v4": "[route] layers=-1 groups=2 group_id=1 [convolutional] filters=4 size=3 pad=1 "
    f"activation=mish [maxpool] size=5 stride=1 [route] layers=-1,-2,1 {YOLO} mask=0,2 "
    "scale_x_y=1.2",
    "scaled v4": "[convolutional] filters=8 size=1 activation=logistic [sam] from=-2 "
    "[convolutional] filters=8 size=3 pad=1 groups=4 activation=swish [avgpool] "
    "[convolutional] filters=8 size=1 activation=relu [scale_channels] from=-3"
    + HEAD.format("logistic", "yolo")
    + "num=2 anchors=4,6,9,5 mask=0,1 scale_x_y=2 new_coords=1",
}
# What OpenCV 4.11's Darknet reader makes of each: its count of weights, the model's name, and the
# box and score of the three best detections in `noise()`.
FROM_OPENCV = {
    "v2": (
        822,
        "net.cfg@4ae9a0fbf875",
        [
            (23.8026, 7.6088, 4.6269, 3.3786, 0.4622),
            (7.687, 7.3738, 4.8348, 3.4225, 0.4533),
            (7.7973, 15.2472, 4.4221, 3.5896, 0.4516),
        ],
    ),
    "v3": (
        1196,
        "net.cfg@dd38eb273644",
        [
            (42.7466, -0.5, 20.7534, 22.2278, 0.5314),
            (46.3666, -0.5, 17.1334, 32.0, 0.5063),
            (21.3855, -0.5, 33.3462, 32.0, 0.4968),
        ],
    ),
    "v4": (
        634,
        "net.cfg@88080f1bedba",
        [
            (41.1202, 9.5516, 16.1659, 7.1638, 0.2654),
            (25.0129, 13.4676, 16.2638, 7.2667, 0.2642),
            (16.7739, 13.6054, 16.7103, 7.1002, 0.262),
        ],
    ),
    "scaled v4": (
        670,
        "net.cfg@6f45501d72ba",
        [
            (58.5982, 27.8543, 4.9018, 2.7665, 0.3084),
            (2.5627, 27.8449, 5.3677, 2.7835, 0.3084),
            (38.5528, 27.8482, 5.3794, 2.7817, 0.308),
        ],
    ),
}


def load(path, **given):
    return open_detector(Settings(model=str(path), **given))


def noise():
    return ImageFrame.of(np.random.RandomState(0).randint(0, 256, (32, 64, 3)).astype(np.uint8))


def seeded(folder, lines, count):
    weights = np.random.RandomState(0).normal(0, 0.25, count).astype("<f4")
    weights[24:32] = np.abs(weights[24:32]) + 0.1  # The stem's variances.
    (folder / "net.weights").write_bytes(np.int32([0, 2, 0, 0, 0]).tobytes() + weights.tobytes())
    return write(folder / "net.cfg", "\n".join(lines))


def lines_of(network):
    return (STEM + NETWORKS[network]).split()


@pytest.mark.parametrize("network", NETWORKS)
def test_boxes_and_names_are_those_from_opencvs_reader(tmp_path, network):
    count, name, expected = FROM_OPENCV[network]
    model = load(seeded(tmp_path, lines_of(network), count), device="cpu")
    found = np.array([(*x.box, x.score) for x in model.detect(noise(), 0.05, 3)])
    assert found == pytest.approx(np.array(expected), abs=0.001)
    assert model.name == name, "stored corrections are tied to the name"


@pytest.mark.parametrize("head", ["region", "yolo"])
@pytest.mark.parametrize("suffix", [".cfg", ".weights"])
def test_either_darknet_file_gives_the_box(tmp_path, head, suffix):
    model = load(darknet(tmp_path, head).with_suffix(suffix))
    (found,) = model.detect(patch_at(160, 60, 80, 60), 0.5, 16)
    assert tuple(found.box) == pytest.approx((159.5, 59.5, 80, 60), abs=0.01)
    assert found.score == pytest.approx(SCORE, abs=0.01)


def test_darknet_honours_its_letterbox_its_names_and_its_weights_suffixes(tmp_path):
    cfg = darknet(tmp_path, net="letter_box=1")
    write(tmp_path / "tiny.names", "bird\r\ndrone\r\n\r\n")
    weights = cfg.with_suffix(".weights").rename(tmp_path / "tiny_final.weights")
    frame = patch_at(160, 50, 80, 80)
    (found,) = load(weights, classes="drone").detect(frame, 0.7, 16)
    assert tuple(found.box) == pytest.approx((159.5, 49.5, 80, 80), abs=0.01)
    assert load(weights, classes="bird").detect(frame, 0.7, 16) == []
    with pytest.raises(InputError, match=r"needs tiny\.weights beside it"):
        load(cfg)


@pytest.mark.parametrize(
    "files",
    [
        {"obj.names": "bird\ndrone\n", "coco.names": "a\nb\nc\n"},
        {"obj.data": "names = data\\mine.txt\n", "mine.txt": "bird\ndrone", "a.names": "drone\nb"},
    ],
)
def test_names_are_found_under_another_name_where_only_one_list_fits(tmp_path, files):
    for name, text in files.items():
        write(tmp_path / name, text)
    assert load(darknet(tmp_path), classes="drone").detect(patch_at(160, 60, 80, 60), 0.5, 16)


def test_of_two_lists_of_names_that_fit_neither_is_guessed(tmp_path):
    write(tmp_path / "a.names", "bird\ndrone\n")
    write(tmp_path / "b.names", "drone\nbird\n")
    with pytest.raises(InputError, match="unnamed"):
        load(darknet(tmp_path), classes="drone")


def test_input_size_replaces_the_cfgs(tmp_path):
    model = load(darknet(tmp_path), input_size=(320, 192))
    (found,) = model.detect(patch_at(64, 30, 32, 30), 0.5, 16)
    assert tuple(found.box) == pytest.approx((63.5, 29.5, 32, 30), abs=0.01)


@pytest.mark.parametrize("length", [0, 3, 20, 5000, 86144, 86152])
def test_weights_of_another_length_are_refused(tmp_path, length):
    weights = darknet(tmp_path).with_suffix(".weights")
    weights.write_bytes(weights.read_bytes().ljust(length)[:length])
    with pytest.raises(InputError, match=rf"has {length:,} bytes and the \.cfg needs 86,14"):
        load(weights)


def test_the_shorter_header_of_early_weights_is_read(tmp_path):
    weights = darknet(tmp_path).with_suffix(".weights")
    weights.write_bytes(np.int32([0, 1, 0, 0]).tobytes() + weights.read_bytes()[20:])
    (found,) = load(weights).detect(patch_at(160, 60, 80, 60), 0.5, 16)
    assert found.score == pytest.approx(SCORE, abs=0.01)


def test_weights_of_a_training_that_diverged_are_refused(tmp_path):
    weights = darknet(tmp_path).with_suffix(".weights")
    weights.write_bytes(weights.read_bytes()[:-4] + np.float32("nan").tobytes())
    with pytest.raises(InputError, match="NaN in 1 of"):
        load(weights)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("stride=32", "stride=0", "[convolutional] at line 7 has stride=0"),
        ("[yolo]", "[route]\nlayers=-7\n[yolo]", "layers=-7"),
        ("mask=0", "mask=4", "mask=4"),
        ("[yolo]", "[lstm]\n[yolo]", "[lstm] at line 13 is not supported"),
        ("[yolo]", "[softmax]", "end with"),
        ("[yolo]", "[yolo", "line 13 of the .cfg, '[yolo'"),
        ("classes=2", "classes=3", "needs filters=8"),
        ("width=128", "", "[net] at line 2 has no width"),
        ("activation=linear", "activation=", "has no activation"),
        ("width=128", "width=16", "cannot take 16x96x3"),
        ("=linear", "=selu", "activation=selu"),
        ("=linear", "=linear\nxnor=1", "xnor=1; that is not supported"),
        ("anchors=32,32", "anchors=32,5,32,5", "num=1 needs 2 numbers"),
        ("mask=0", "scale_x_y=1,05", "with a decimal point"),
        ("[yolo]", "[upsample]\nstride=9999\n[yolo]", "the limit is"),
    ],
)
def test_a_bad_cfg_is_refused_with_its_cause(tmp_path, old, new, complaint):
    cfg = darknet(tmp_path, "yolo")
    with pytest.raises(InputError, match=re.escape(complaint)):
        load(write(cfg, cfg.read_text().replace(old, new)))


@given(st.sampled_from(list(NETWORKS)), st.randoms(use_true_random=True))
def test_spaces_comments_and_line_ends_change_nothing(tmp_path, network, random):
    count, name, _ = FROM_OPENCV[network]
    lines = [
        re.sub("[=,]|^", lambda x: x[0] + random.choice(["", " ", "\t"]), line)
        + random.choice(["", "\r", " # größe=1", "\n;[yolo]", "\n\n"])
        for line in lines_of(network)
    ]
    assert load(seeded(tmp_path, lines, count), device="cpu").name == name


@pytest.mark.parametrize("network", NETWORKS)
@given(random=st.randoms(use_true_random=True))
def test_an_edited_cfg_runs_or_is_refused_before_onnx_runtime_sees_it(tmp_path, network, random):
    lines = lines_of(network)
    for _ in range(random.randint(1, 2)):
        at = random.randrange(len(lines))
        key = random.choice([lines[at].partition("=")[0], "padding", "dilation", "stride_x"])
        value = random.choice(["0", "1", "2", "3", "4", "-1", "-2", "1,2", "0.5", "nan", "x", ""])
        lines[at : at + random.randint(0, 1)] = random.choice(
            [[], [random.choice(lines)], [f"{key}={value}"]]
        )
    try:
        load(seeded(tmp_path, lines, 32), device="cpu")
    except InputError as error:
        if not (needed := re.search(r"the \.cfg needs ([\d,]+)", str(error))):
            assert re.search(r"line \d+|the \.cfg|its heads", str(error))
            return
        count = (int(needed[1].replace(",", "")) - 20) // 4
        found = load(seeded(tmp_path, lines, count), device="cpu").detect(noise(), 0.01, 8)
        assert all(np.isfinite(x.box).all() and 0.01 <= x.score <= 1 for x in found)


def test_only_auto_settles_for_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "why_no_gpu", lambda: "there is none")
    assert load(darknet(tmp_path)).describe().endswith("not on a GPU: there is none")
    with pytest.raises(InputError, match="device cuda cannot be used: there is none"):
        load(darknet(tmp_path), device="cuda")
