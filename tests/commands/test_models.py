"""Other people's models through the commands."""

import re

import pytest

from samples import box_of, rows, write
from tiny_models import EXPORTS, TARGET, UNCLEAR, cascade, darknet, save_picture


@pytest.mark.parametrize(
    ("command", "file"), [("detect", "detections.csv"), ("track", "tracks.csv")]
)
def test_a_command_asks_for_a_layout_and_then_writes_the_box(cli, tmp_path, command, file):
    model = UNCLEAR["ultralytics-boxes"].save(tmp_path)
    arguments = command, save_picture(tmp_path), "--model", model, "--out", tmp_path / "out"
    cli(*arguments, fails="set layout to")
    cli(*arguments, "--layout", "ultralytics-boxes", "--classes", "1")
    (row,) = rows(tmp_path / "out" / file)
    assert tuple(box_of(row)) == pytest.approx(tuple(TARGET), abs=0.05)


def test_doctor_says_what_it_understood_what_runs_it_and_how_fast(cli, tmp_path):
    said = cli("doctor", EXPORTS["ultralytics"].save(tmp_path), "--classes", "drone").out
    assert "as ultralytics (RGB 0..1 float32, letterboxed to 128x96; " in said
    assert re.search(r"0 'bird', 1 'drone'; keeping 1 'drone'\) on \w+ExecutionProvider", said)
    assert re.search(r"network alone takes [\d.]+ ms; pre- and post-processing add [\d.]+ ms", said)
    assert "as darknet" in cli("doctor", darknet(tmp_path).with_suffix(".weights")).out
    assert "as a cascade" in cli("doctor", "--model", cascade(tmp_path)).out


def test_a_missing_file_or_a_checkpoint_gets_the_way_out(cli, tmp_path):
    cli("doctor", tmp_path / "gone.cfg", fails="gone.cfg does not exist")
    cli("doctor", "--model", tmp_path, fails="is not a file")
    cli("doctor", "--model", write(tmp_path / "best.pt", "PK"), fails="export it to ONNX")
