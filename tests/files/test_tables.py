from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import write
from uav_detect.errors import InputError
from uav_detect.io.box_files import read_boxes
from uav_detect.io.csv_files import DETECTION_COLUMNS, as_text, csv_rows, detection_row, stamp_text
from uav_detect.io.tables import read_columns
from uav_detect.io.truth_files import Clock, read_truth
from uav_detect.records import Box, Observation

MOT = "1,-1,10.5,20,30,8,0.9\n3,-1,11.5,21,30,8,0.8\n"
NAMED = "frame,left,top,width,height,score\n1,10.5,20,30,8,0.9\n3,11.5,21,30,8,0.8\n"
EXPORT = """Objects
100
,,Global Angle target:target,,,,,,Global Angle tracker:tracker,,,,,
Frame,Sub Frame,RX,RY,RZ,TX,TY,TZ,RX,RY,RZ,TX,TY,TZ
,,rad,rad,rad,mm,mm,mm,rad,rad,rad,mm,mm,mm
1,0,0,0,1.570796,1000.5,0,0,0,0,0,0,0,1200
2,0,,,,,,,0,0,0,0,0,1200
3,0,0,0,0,2000,0,0
"""
SAVED_AS = {
    "clean": lambda x: x,
    "windows": lambda x: "\ufeff" + x.replace("\n", "\r\n"),
    "european": lambda x: x.replace(",", ";").replace(".", ","),
    "tabs": lambda x: x.replace(",", "\t"),
    "capitals": str.upper,
    "blank rows": lambda x: x.replace("\n", "\n\n") + ",,,,,\n",
    "title": lambda x: "Flight 3, take 2\n" + x,
    "padded": lambda x: x.replace(",", ", "),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("text", [MOT, NAMED])
def test_boxes_read_the_same_however_they_were_saved(tmp_path, text, saved):
    assert read_boxes(write(tmp_path / "boxes", SAVED_AS[saved](text))) == {
        1: [Observation(Box(10.5, 20, 30, 8), 0.9)],
        3: [Observation(Box(11.5, 21, 30, 8), 0.8)],
    }


@pytest.mark.parametrize("file", ["Shot 2024-01-01 12.00.01.png", "a;b|c.png", "a, b.png"])
def test_our_detections_read_back_whatever_the_pictures_are_called(tmp_path, file):
    found = Observation(Box(10.5, 20, 30, 8), 0.9)
    with csv_rows(tmp_path / "detections.csv", DETECTION_COLUMNS) as rows:
        rows.writerow(detection_row(1, file, found))
    assert read_boxes(tmp_path / "detections.csv") == {1: [found]}


def test_spaces_may_part_numbers_with_decimal_commas(tmp_path):
    file = write(tmp_path / "boxes", MOT.replace(",", " ").replace(".", ","))
    assert read_boxes(file) == read_boxes(write(tmp_path / "plain", MOT))


@pytest.mark.parametrize("saved", SAVED_AS)
def test_a_vicon_export_is_read_in_metres_with_its_gaps(tmp_path, saved):
    truth = read_truth(write(tmp_path / "export.csv", SAVED_AS[saved](EXPORT)))
    target, tracker = map(list, truth.bodies.values())
    assert truth.clock is Clock.NONE
    assert [x for x, _ in target] == [0, 0.02] and [x for x, _ in tracker] == [0, 0.01]
    assert target[0][1] == pytest.approx((1.0005, 0, 0, 0, 0, 0.70711, 0.70711), abs=1e-5)


def with_column(text, name, cell, first=False):
    lines = text.splitlines()
    cells = ["", "", "", name, "", *[cell] * (len(lines) - 5)]
    width = lines[3].count(",")
    lines = [x + "," * (width - x.count(",")) for x in lines]
    return "".join(
        f"{new},{line}\n" if first else f"{line},{new}\n"
        for line, new in zip(lines, cells, strict=True)
    )


DEVICES = "Devices\n1000\n,,Plate - Force\nFrame,Sub Frame,Fx,Fy\n,,N,N\n1,0,5,6\n1,1,5,7\n\n"
MARKERS = "\nTrajectories\n100\n,,a:one\nFrame,Sub Frame,X,Y,Z\n,,mm,mm,mm\n1,0,7,8,9\n"
EDITED = {
    "titles": "Hall B, 2024, 11\n\n" + EXPORT.replace("Frame,Sub", "Take 2\n# by Ann\nFrame,Sub"),
    "remarks": with_column(EXPORT, "Remarks", "checked"),
    "time first": with_column(EXPORT, "Time", "0.5", first=True),
    "other sections": DEVICES + EXPORT + MARKERS,
    "footer": EXPORT + "End of trial\n",
    "other units": EXPORT.replace("rad,rad,rad,mm,mm,mm,", "deg,deg,deg,cm,cm,cm,")
    .replace("1.570796,1000.5", "89.999981,100.05")
    .replace("2000", "200"),
}


@pytest.mark.parametrize("edited", EDITED)
def test_an_export_reads_the_same_with_things_added(tmp_path, edited):
    plain, found = (read_truth(write(tmp_path / "a", x)).bodies for x in (EXPORT, EDITED[edited]))
    assert list(found) == ["target:target", "tracker:tracker"]
    for name, poses in plain.items():
        assert [(t, *x) for t, x in found[name]] == [
            pytest.approx((t, *x), abs=1e-6) for t, x in poses
        ]


def test_an_exports_quaternions_are_read_and_its_rate_can_be_overridden(tmp_path):
    text = (
        "Objects\n,,Global Angle (Quaternion) my drone:my drone\n"
        "Frame,Sub Frame,RX,RY,RZ,RW,TX,TY,TZ\n,,,,,,mm,mm,mm\n51,0,0,0,0.6,0.8,1000,0,0\n"
    )
    with pytest.raises(InputError, match="--truth-rate"):
        read_truth(write(tmp_path / "a", text))
    assert {k: list(x) for k, x in read_truth(tmp_path / "a", 25).bodies.items()} == {
        "my drone:my drone": [(2, (1, 0, 0, 0, 0, 0.6, 0.8))]
    }


@pytest.mark.parametrize(
    "head",
    ["t (ms),x (cm),y [cm],z_cm", "T,X,Y,Z\nms,cm,cm,cm", "# taken 2024 11\nt_ms,x cm,y cm,z cm"],
)
def test_units_in_a_plain_files_heading_are_honoured(tmp_path, head):
    truth = read_truth(write(tmp_path / "a", f"{head}\n1500,100,200,250\n"))
    assert list(truth.bodies["target"]) == [(1.5, (1, 2, 2.5, 0, 0, 0, 1))]


def test_other_tools_motion_capture_reads_or_is_refused_for_its_true_reason(data):
    (poses,) = map(
        list, read_truth(data / "mocap/tum_freiburg1_xyz-groundtruth.txt").bodies.values()
    )
    assert len(poses) == 3000 and poses[-1][0] - poses[0][0] == pytest.approx(30.09, abs=0.01)
    with pytest.raises(InputError, match="single markers and no rigid body"):
        read_truth(data / "mocap/vicon_nexus_trajectories.csv")


def test_truth_by_frame_and_tum_trajectories_are_told_apart(tmp_path):
    by_frame = read_truth(write(tmp_path / "a", "frame,t,x,y,z\n1,0,1,2,3\n2,0.1,,,\n"))
    tum = read_truth(write(tmp_path / "b", "# timestamp tx ty tz qx qy qz qw\n5.5 1 2 3 0 0 0 1\n"))
    assert (by_frame.clock, *by_frame.bodies["target"]) == (
        Clock.FRAMES,
        (1, (1, 2, 3, 0, 0, 0, 1)),
    )
    assert (tum.clock, list(tum.bodies["target"])) == (
        Clock.SECONDS,
        [(5.5, (1, 2, 3, 0, 0, 0, 1))],
    )


@pytest.mark.parametrize(
    ("reader", "text", "complaint"),
    [
        (read_boxes, MOT + "4,-1,oops,1,2,3,1\n", "line 3: left is 'oops'"),
        (read_boxes, MOT + "4,-1,12\n", "line 3"),
        (read_boxes, "1,-1,0.5,0.5,0.1,0.05,1\n", "in pixels"),
        (read_boxes, "frame,x1,y1,x2,y2,score,class\n1,1,1,9,9,1,0\n", "needs the columns"),
        (read_boxes, "", "holds no boxes"),
        (read_truth, "frame,x,y,z\n1,100,200,3000\n", "in metres"),
        (read_truth, MOT, "not a truth file"),
        (read_truth, EXPORT.replace("mm", "in"), "unit of TX is 'in'"),
        (read_truth, EXPORT.replace("TY", "Speed"), "target has no column TY"),
        (read_truth, EXPORT.replace(",,Global", ",,,Global", 1), "over its first column, 3"),
        (read_truth, EXPORT.replace("Angle", "Angle (Euler XYZ)"), "Euler"),
        (read_truth, EXPORT.replace("2,0,,", "two,0,,"), "line 7: frame is 'two'"),
        (read_boxes, "1,-1,1e300,2,3,4,1\n", "outside any image"),
        pytest.param(read_boxes, "1,-1,1,2,3,4,1\n" * 10_001, "10,000 boxes", id="crowd"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, reader, text, complaint):
    with pytest.raises(InputError, match=complaint):
        reader(write(tmp_path / "table", text))


@given(
    st.sampled_from([MOT, NAMED, EXPORT]),
    st.integers(0, 400),
    st.integers(0, 30),
    st.text(',;\t"\n\x00 -.0179eaR', max_size=6),
)
def test_a_damaged_table_is_read_or_refused_and_nothing_worse(tmp_path, text, at, lost, junk):
    file = write(tmp_path / "table", text[: at % len(text)] + junk + text[at % len(text) + lost :])
    with suppress(InputError):
        assert all(x.box.area > 0 for found in read_boxes(file).values() for x in found)
    with suppress(InputError):
        assert all(
            len(pose) == 7 for poses in read_truth(file).bodies.values() for _, pose in poses
        )
    with suppress(InputError):
        assert all(len(values) > 1 for values in read_columns(file).values())


def test_cells_stay_text_and_stamps_stay_exact():
    assert [as_text(x) for x in ("=1+1.png", "a.png")] == ["'=1+1.png", "a.png"]
    assert stamp_text(1_780_000_000_000_000_001) == "1780000000.000000001"
