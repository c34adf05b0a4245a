"""Results take the place of nothing but earlier results."""

import errno
import os
import resource
import shutil
import subprocess
import sys
import zlib

import pytest

from samples import CAMERA_YAML, SAMPLE, boxes_text, sample_boxes, write
from uav_detect.errors import InputError
from uav_detect.io.result_record import RECORD
from uav_detect.io.results import protecting, replacing, results


def run(out, *names, text="ours", overwrite=True):
    with results(out, names[:1], overwrite) as folder:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def contents(out):
    files = (x for x in out.rglob("*") if x.is_file() and x.name != RECORD)
    return {str(x.relative_to(out)): x.read_text() for x in files}


def test_an_earlier_run_goes_whole_and_everything_else_stays(tmp_path):
    run(tmp_path, "metrics.json", "plots/a.svg", "plots/b.svg", "tables/old/a.tex", text="old")
    run(tmp_path, "tracks.csv", text="another command's")
    write(tmp_path / "plots/mine.txt", "mine")
    run(tmp_path, "metrics.json", "plots/a.svg")
    assert contents(tmp_path) == {
        "metrics.json": "ours",
        "plots/a.svg": "ours",
        "plots/mine.txt": "mine",
        "tracks.csv": "another command's",
    }
    assert not (tmp_path / "tables").exists()


def test_a_result_that_the_user_edited_is_never_lost(tmp_path, warned):
    run(tmp_path, "data.yaml", "labels/1.txt", "labels/2.txt")
    for name in ("1", "2"):
        write(tmp_path / f"labels/{name}.txt", "corrected")
    run(tmp_path, "data.yaml", "labels/1.txt")
    assert contents(tmp_path) == {
        "data.yaml": "ours",
        "labels/1.txt": "ours",
        "labels/2.txt": "corrected",
        ".replaced-1/labels/1.txt": "corrected",
    }
    assert ".replaced-1" in warned[0] and "labels/2.txt" in warned[1]


def test_the_users_file_with_a_results_name_is_refused(tmp_path):
    write(tmp_path / "boxes.csv", "mine")
    with pytest.raises(InputError, match=r"boxes\.csv was not written by an earlier run"):
        run(tmp_path, "metrics.json", "boxes.csv")
    assert contents(tmp_path) == {"boxes.csv": "mine"}


@pytest.mark.parametrize("record", [None, "", "[1]", '{"a": 1}'])
def test_results_with_no_record_are_set_aside(tmp_path, record):
    write(tmp_path / "tracks.csv", "old")
    if record is not None:
        write(tmp_path / RECORD, record)
    run(tmp_path, "tracks.csv")
    assert contents(tmp_path) == {"tracks.csv": "ours", ".replaced-1/tracks.csv": "old"}


def test_a_record_reaches_nothing_outside_its_folder(tmp_path):
    run(out := tmp_path / "out", "a", "b")
    (out / "b").rename(tmp_path / "b")
    write(out / RECORD, (out / RECORD).read_text().replace('"b"', '"../b"'))
    run(out, "a")
    assert (tmp_path / "b").exists()


def test_nothing_is_removed_without_overwrite(tmp_path):
    run(tmp_path, "tracks.csv", "tracks.mp4")
    (tmp_path / "tracks.csv").unlink()
    run(tmp_path, "tracks.csv", overwrite=False)
    assert (tmp_path / "tracks.mp4").exists()


def test_an_earlier_result_that_is_now_an_input_stays(tmp_path):
    run(out := tmp_path / "out", "tracks.csv", "tracks.mp4", text="old")
    (link := tmp_path / "link.mp4").symlink_to(out / "tracks.mp4")
    with protecting([link]):
        with pytest.raises(InputError, match="is an input"):
            run(out, "tracks.csv", "tracks.mp4")
        run(out, "tracks.csv")
    assert contents(out) == {"tracks.csv": "ours", "tracks.mp4": "old"}


def test_a_folder_of_inputs_takes_results_again_and_again(tmp_path):
    with protecting([tmp_path]):
        run(tmp_path, "tracks.csv", text="old")
        run(tmp_path, "tracks.csv")
    assert contents(tmp_path) == {"tracks.csv": "ours"}


def test_commands_refuse_to_replace_what_they_read(cli, tmp_path):
    text = boxes_text(dict(enumerate(sample_boxes()[:9], 1)))
    for name in ("tracks.csv", "boxes.csv"):
        write(tmp_path / name, text)
    lens = write(tmp_path / "lens.yaml", CAMERA_YAML)
    params = write(tmp_path / "params.yaml", "/**: {ros__parameters: {airframe: ardrone2}}")
    bag = shutil.copytree(SAMPLE, tmp_path / "images/flight")
    before = sorted(tmp_path.rglob("*"))
    for command in (
        ["locate", tmp_path / "tracks.csv", "--fps", 30, "--camera", lens],
        ["evaluate", SAMPLE, "--boxes", tmp_path / "boxes.csv", "--no-report", "--end", 0.3],
        ["calibrate", SAMPLE],
        ["label", bag],
    ):
        cli(*command, "--params", params, "--out", tmp_path, "--overwrite", fails="is an input")
    assert sorted(tmp_path.rglob("*")) == before and (tmp_path / "boxes.csv").read_text() == text


def test_a_killed_runs_drafts_go_and_a_running_ones_stay(tmp_path):
    write(tmp_path / ".partial-dh68u9a5/images/1.jpg", "left")
    with results(tmp_path, ["a"], False) as folder:
        write(folder / "a", "slow")
        run(tmp_path, "b")
    assert contents(tmp_path) == {"a": "slow", "b": "ours"}


@pytest.mark.parametrize("writer", [lambda x: results(x, [], False), lambda x: replacing(x / "a")])
def test_a_full_disk_is_named_though_a_library_then_fails_otherwise(tmp_path, writer):
    with pytest.raises(InputError, match="No space left"), writer(tmp_path):
        try:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        finally:
            zlib.decompress(b"half")


def test_a_checkpoint_that_does_not_fit_is_one_line(tmp_path):
    pytest.importorskip("torch")
    program = """
import sys, pathlib, types, torch
from uav_detect.learn.trainer import train
net = torch.nn.Linear(200, 200)
course = types.SimpleNamespace(network=net, learning_rate=0.1, validation_losses=dict,
                               losses=lambda: {"a": net.weight.sum()})
train(course, 0.001, pathlib.Path(sys.argv[1]), "", print)
"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", program, tmp_path / "checkpoint.pt"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
        text=True,
    )
    assert "InputError: cannot write into" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())
