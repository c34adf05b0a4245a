"""Columns go by their names, and what is ambiguous is refused."""

import logging
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import write
from uav_detect.errors import InputError
from uav_detect.io.box_files import read_boxes
from uav_detect.io.truth_files import Clock, read_truth
from uav_detect.learn.frame_labels import holds_boxes_alone
from uav_detect.records import Box, Observation

POSE = (1, 2, 3, 0, 0, 0.6, 0.8)
HEAD = "frame,left,top,width,height,score"
MOTIVE = """Format Version,1.23,Take Name,a,Take Notes,,Export Frame Rate,50.0,Rotation Type,Quaternion,Length Units,Millimeters

,Type,Marker,Marker,Marker,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body
,Name,m,m,m,my drone,my drone,my drone,my drone,my drone,my drone,my drone,my drone
,ID,7,7,7,1,1,1,1,1,1,1,1
,,Position,Position,Position,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error
Frame,Time (Seconds),X,Y,Z,X,Y,Z,W,X,Y,Z,
0,0.0,9,9,9,,,,,,,,
1,0.02,9,9,9,0,0,0.6,0.8,1000,2000,3000,0.1
"""  # noqa: E501
_ROT = ",".join(f"Rot[{n}]" for n in range(9))
QUALISYS = f"""NO_OF_FRAMES,2
FREQUENCY,50
EVENT,take-off,1,0.0
BODY_NAMES,my drone

Frame,Time,my drone X,Y,Z,Roll,Pitch,Yaw,Residual,{_ROT},
1,0.0,{"0.0," * 16}
2,0.02,1000,2000,3000,0,0,73.7,0.4,0.28,0.96,0,-0.96,0.28,0,0,0,1,
""".replace(",", "\t")


@pytest.fixture
def said(monkeypatch):
    found = []
    monkeypatch.setattr(
        logging.getLogger("uav_detect"), "warning", lambda x, *y: found.append(x % y)
    )
    return found


def poses(path, text, rate=0.0):
    bodies = read_truth(write(path / "truth", text), rate).bodies
    return {name: [pytest.approx((t, *x)) for t, x in found] for name, found in bodies.items()}


@given(
    st.permutations(range(8)),
    st.sampled_from([("", "q"), ("p", "q_"), ("field.pose.position.", "field.pose.orientation.")]),
)
def test_a_truths_columns_may_come_in_any_order(tmp_path, order, prefixes):
    names = ["time", *(prefixes[0] + x for x in "xyz"), *(prefixes[1] + x for x in "xyzw")]
    text = "\n".join(",".join(str(line[at]) for at in order) for line in (names, (5, *POSE)))
    assert poses(tmp_path, text) == {"target": [(5, *POSE)]}


@pytest.mark.parametrize("column", ["name", "Rigid Body", "id"])
def test_a_column_of_names_tells_bodies_apart(tmp_path, column):
    found = poses(tmp_path, f"t,{column},x,y,z\n0,a,1,1,1\n0,b,2,2,2\n1,a,3,3,3\n")
    assert found["b"] == [(0, 2, 2, 2, 0, 0, 0, 1)] and len(found["a"]) == 2


def test_a_title_gives_no_unit(tmp_path):
    assert poses(tmp_path, "Shutter 2 ms\nt,x,y,z\n5,1,2,3\n") == {
        "target": [(5, 1, 2, 3, 0, 0, 0, 1)]
    }


def test_a_title_with_numbers_in_it_is_no_row(tmp_path):
    assert list(poses(tmp_path, "Hall B,2024,11\nid,t,x,y,z\n1,0,1,1,1\n2,1,1,1,1\n")) == ["target"]


@pytest.mark.parametrize(
    "text",
    [
        MOTIVE,
        MOTIVE.replace(",Type,", "Type,,").replace(",Name,m", "Name,,m").replace(",ID,", "ID,,"),
        MOTIVE.replace(",", ";").replace(".", ","),
        QUALISYS,
        QUALISYS.replace("Frame\tTime\t", "").replace("\n1\t0.0\t", "\n").replace("2\t0.02\t", ""),
    ],
    ids=range(5),
)
def test_an_export_gives_its_body_in_metres_with_its_gap(tmp_path, text):
    assert poses(tmp_path, text) == {"my drone": [(0.02, *POSE)]}
    assert poses(tmp_path, text, 10) == {"my drone": [(0.1, *POSE)]}
    assert read_truth(tmp_path / "truth").clock is Clock.NONE
    assert not holds_boxes_alone(tmp_path / "truth")


@pytest.mark.parametrize(
    ("reader", "text", "complaint"),
    [
        (read_truth, "time,a,b,c,d,e,f,g\n0,1,2,3,0,0,0,1\n", "its columns are time, a, b"),
        (read_truth, "0,0,0,0,1,1,2,3\n", "not a truth file"),
        (read_truth, "t,x,y,z,x,y,z\n0,1,2,3,4,5,6\n", r"2 \(x\) and 5 \(x\)"),
        (read_truth, "t,x,y,z\n0,1,1,1\n0,2,2,2\n", "several positions at one time"),
        (read_truth, "frame,x,y,z\n0,,,\n1,1,1,1\n", "frames count from 1"),
        (read_truth, MOTIVE.partition("\n")[2], "Length Units"),
        (read_truth, MOTIVE.replace("Z,W", "Z,"), "Rotation Type Quaternion"),
        (read_truth, MOTIVE.replace("Rigid Body", "Bone"), "export Rigid Bodies"),
        (read_truth, QUALISYS.replace("Rot[", "R["), "export 6D data"),
        (read_truth, QUALISYS.replace("Rot[8]\t", "Rot[8]\t\tY"), "from column 3 on"),
        (read_boxes, "1,31.5,10,15,46,0.9\n", "header"),
        (read_boxes, "1,31,10,15,46,0.9,0\n", "header"),
        (read_boxes, "".join(f"{n},{5 * n},10,15,46,90\n" for n in range(1, 20)), "header"),
        (read_boxes, f"{HEAD}\n1,1,1,5,5,3.2\n", "scores from 3.2"),
        (read_boxes, f"{HEAD}\n1,1,1,5,5,250\n", "scores from 250"),
        (read_boxes, "1," * 600_000, "a line of over"),
        (read_boxes, "\n" * 101, "101 lines; the limit is 100"),
    ],
    ids=range(17),
)
def test_what_is_ambiguous_is_refused_with_its_cause(
    tmp_path, monkeypatch, reader, text, complaint
):
    monkeypatch.setattr("uav_detect.io.tables.MOST_ROWS", 100)
    with pytest.raises(InputError, match=complaint):
        reader(write(tmp_path / "table", text))


def test_mots_names_count_in_any_order(tmp_path):
    text = "frame,bb_width,bb_height,bb_left,bb_top,conf,id\n1,30,8,10,20,0.5,7\n"
    assert read_boxes(write(tmp_path / "a", text)) == {1: [Observation(Box(10, 20, 30, 8), 0.5)]}


@pytest.mark.parametrize(("unit", "warnings"), [("", 1), (" (%)", 0)])
def test_scores_may_be_per_cent(tmp_path, said, unit, warnings):
    found = read_boxes(write(tmp_path / "a", f"{HEAD}{unit}\n1,1,1,5,5,75\n1,1,1,5,5,1\n"))
    assert [x.score for x in found[1]] == pytest.approx([0.75, 0.01]) and len(said) == warnings


def test_classes_choose_among_boxes_by_name_or_number(tmp_path, said):
    file = write(
        tmp_path / "a", f"{HEAD},cls,class_name\n1,1,1,5,5,1,0,bird\n1,9,1,5,5,1,4,Drone\n"
    )
    for wanted in ("drone", "4"):
        assert [x.box.left for x in read_boxes(file, [wanted])[1]] == [9] and not said
    assert len(read_boxes(file)[1]) == 2 and "Drone, bird" in said[0]
    with pytest.raises(InputError, match="no box of the class uav"):
        read_boxes(file, ["uav"])


@pytest.mark.parametrize(
    ("reader", "head"), [(read_boxes, HEAD), (read_truth, "frame,x,y,z,a,b")], ids=range(2)
)
def test_a_long_table_takes_little_memory(tmp_path, reader, head):
    rows = "".join(f"{n},30,10,15,45,0.9\n" for n in range(1, 10_001))
    file = write(tmp_path / "a", f"{head}\n{rows}")
    reader(file)  # NumPy imports some of itself on first use.
    tracemalloc.start()
    reader(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 10_000


@given(
    st.sampled_from([MOTIVE, QUALISYS]),
    st.integers(0, 700),
    st.integers(0, 30),
    st.text(',;\t"\n\x00 -.0179eaX', max_size=6),
)
def test_a_damaged_export_is_read_or_refused_and_nothing_worse(tmp_path, text, at, lost, junk):
    file = write(tmp_path / "table", text[: at % len(text)] + junk + text[at % len(text) + lost :])
    with suppress(InputError):
        assert any(map(len, read_truth(file).bodies.values()))
