from pathlib import Path

import cv2
import numpy as np
import pytest

from samples import CAMERA, CAMERA_YAML, ROOT, write
from uav_detect.errors import InputError
from uav_detect.io.airframe_files import load_airframe
from uav_detect.io.calibration_files import read_calibration
from uav_detect.io.parameter_files import parameters_text, read_parameters, read_switches
from uav_detect.settings import Settings

KALIBR = """cam0:
  camera_model: pinhole
  intrinsics: [461.6, 460.3, 366.7, 249.1]
  distortion_model: equidistant
  distortion_coeffs: [-0.01, 0.02, -0.03, 0.01]
  resolution: [752, 480]
"""


@pytest.mark.parametrize("text", [CAMERA_YAML, "\ufeff" + CAMERA_YAML.replace("\n", "\r\n")])
def test_a_ros_calibration_is_read(tmp_path, text):
    assert read_calibration(write(tmp_path / "camera.yaml", text)).camera(False) == CAMERA


def test_a_kalibr_calibration_is_read(tmp_path):
    camera = read_calibration(write(tmp_path / "chain.yaml", KALIBR)).camera(False)
    assert (camera.model, camera.fy, camera.width) == ("equidistant", 460.3, 752)


def test_of_a_kalibr_chain_the_camera_is_chosen_by_its_topic_or_its_name(tmp_path):
    second = KALIBR.replace("cam0", "cam1").replace("460.3", "470")
    text = f"{KALIBR}  rostopic: /left/image_raw\n{second}  rostopic: /right/image_raw\n"
    file = write(tmp_path / "chain.yaml", text)
    for topic in ("/right/image_raw", "right/image_raw/compressed", "/right/image_color"):
        assert read_calibration(file, topic).k[4] == 470
    assert read_calibration(Path(f"{file}:cam0"), "/right/image_raw").k[4] == 460.3
    for path, topic in ((file, ""), (file, "/rear/image_raw"), (f"{file}:cam2", "/left/image_raw")):
        with pytest.raises(InputError, match=r"cam0 \(/left/image_raw\), cam1.*chain.yaml:cam0"):
            read_calibration(Path(path), topic)


def test_a_dump_of_a_nodes_parameters_reads(tmp_path):
    text = """/lab/geometry:
  ros__parameters:
    agility: 2.0
    autostart: false
    params: /gone/rig.yaml
    qos_overrides./tf.subscription.depth: 100
    required: false
    start_type_description_service: true
    use_sim_time: true
"""
    file = write(tmp_path / "dump.yaml", text)
    assert read_parameters(file) == {"agility": 2}
    assert read_switches(file, "/lab", "geometry") == {"autostart": False, "use_sim_time": True}
    assert read_switches(file, "/lab", "detector") == {}


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_opencvs_own_files_are_read(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"lens.{suffix}"), cv2.FILE_STORAGE_WRITE)
    fields = {
        "image_width": CAMERA.width,
        "image_height": CAMERA.height,
        "fisheye_model": 0,
        "camera_matrix": CAMERA.matrix,
        "distortion_coefficients": np.array([CAMERA.distortion]),
    }
    for name, value in fields.items():
        storage.write(name, value)
    storage.release()
    assert read_calibration(tmp_path / f"lens.{suffix}").camera(False) == CAMERA


def test_every_calibration_of_other_tools_gives_a_lens(data):
    files = [x for x in (data / "calibration").iterdir() if not x.name.startswith("LICENSE")]
    assert len(files) >= 8
    for file in files:
        camera = read_calibration(file).camera(False)
        assert camera.sees(np.array([0.0, 0.0, 1.0])) and any(camera.distortion), file


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("/**: {ros__parameters: {}}\ndetecter: {ros__parameters: {threads: 2}}", "'detector'"),
        ("/**: {ros__parameters: {threads: 2, threads: 3}}", "'threads' is given twice"),
        ("/**: {ros__parameters: {threads: 2}}\n/**: {ros__parameters: {}}", "line 2.*twice"),
        ("/**: {ros__parameters: {}, threads: 2}", "threads is outside"),
        ("camera_up: [0, 1, 0]\n/**: {ros__parameters: {}}", "camera_up is outside"),
        ("/**: {ros__parameters: [threads: 2]}", "must hold `name: value`"),
        ("/**: {ros__parameters: {params: other.yaml}}", "no setting 'params'"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases",
        ),
        ("a: &a [*a]", "aliases"),
        ("/**: {ros_parameters: {threads: 2}}", "mean 'ros__parameters'"),
        ("/**:\n\tros__parameters: {}", "not valid YAML at line 2"),
    ],
)
def test_a_misspelt_section_is_not_passed_over(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_parameters(write(tmp_path / "params.yaml", text))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("width: 17\nlength: 16.5\nheight: 4.1", "not centimetres or millimetres"),
        ("width: 0.17\nlength: 0.165\nheight: 4.1", "are all sizes in metres"),
        ("width: 17 cm\nlength: 0.165\nheight: 0.04", "width is '17 cm'"),
        ("width: 0.2\nlength: 0.2\nheight: 0.1\nrotor_raduis: 0.2", "mean 'rotor_radius'"),
    ],
)
def test_a_mistaken_airframe_is_caught(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        load_airframe(Settings(airframe=str(write(tmp_path / "mine.yaml", text))))


@pytest.mark.parametrize(
    ("name", "fx"),
    [
        ("calib5.ini", 369.3446),
        ("opencv_left_intrinsics.yml", 535.9157),
        ("thesis_ardrone_front.yaml", 568.0748),
    ],
)
def test_other_tools_calibrations_are_read(data, name, fx):
    assert read_calibration(data / "calibration" / name).camera(False).fx == pytest.approx(
        fx, abs=1e-4
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("width: 1\n", "it has no image_width"),
        ("a: [", "not valid YAML"),
        ("#" * 2**21, "limit"),
        (CAMERA_YAML.replace("640", "wide"), "wide"),
    ],
    ids=range(4),
)
def test_a_bad_calibration_is_refused_with_its_cause(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_calibration(write(tmp_path / "camera.yaml", text))


def test_parameters_come_from_our_nodes_sections_with_files_beside_them(tmp_path):
    file = write(
        tmp_path / "params.yaml",
        "/**/detector: {ros__parameters: {min_score: 0.7}}\n"
        "/**: {ros__parameters: {min_score: 0.6, camera: lens.yaml, airframe: tello, "
        "use_sim_time: true}}\n"
        "usb_cam: {ros__parameters: {video_device: 0}}\n"
        "left: {geometry: {ros__parameters: {agility: 2}}}\n",
    )
    expected = {"min_score": 0.7, "camera": str(tmp_path / "lens.yaml"), "airframe": "tello"}
    assert read_parameters(file, "/right") == expected
    assert read_parameters(file, "/left") == expected | {"agility": 2}


@pytest.mark.parametrize(
    ("section", "reached"),
    [
        ("detector", ["/", "/left", "/left/up"]),
        ("/left/**", ["/left", "/left/up"]),
        ("/left/*", ["/left"]),
        ("/*/detector", ["/left"]),
        ("/**/left/detector", ["/left"]),
    ],
)
def test_a_sections_wildcards_reach_the_namespaces_that_they_do_in_ros(tmp_path, section, reached):
    text = f"/**: {{ros__parameters: {{}}}}\n{section}: {{ros__parameters: {{threads: 2}}}}"
    file = write(tmp_path / "params.yaml", text)
    assert [x for x in ("/", "/left", "/left/up") if read_parameters(file, x)] == reached


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("min_scroe: 1", "did you mean 'min_score'"),
        ("min_score: 5", "min_score cannot be 5"),
        ("camera_mount: [1, 2]", "7 numbers"),
    ],
)
def test_a_bad_setting_is_refused(tmp_path, line, complaint):
    with pytest.raises(InputError, match=complaint):
        read_parameters(write(tmp_path / "params.yaml", f"/**:\n  ros__parameters:\n    {line}\n"))


def test_written_parameters_read_back_and_text_stays_text(tmp_path):
    values = {"target_body": "no: [way]\n# x", "time_offset": 1e-05, "camera_up": [0.0, -1.0, 0.0]}
    assert (
        read_parameters(
            write(
                tmp_path / "params.yaml", parameters_text(tmp_path, ["a note"], {"title": values})
            )
        )
        == values
    )


def test_a_labs_folder_can_be_moved_with_the_parameters_that_were_written_in_it(
    tmp_path, monkeypatch
):
    lens, own = write(tmp_path / "lens.yaml", CAMERA_YAML), "width: 0.3\nlength: 0.3\nheight: 0.1"
    monkeypatch.chdir(write(tmp_path / "lab/mine.yaml", own).parent)
    given = {"title": {"airframe": "mine.yaml", "camera": "../lens.yaml"}}
    write(Path("rig/params.yaml"), parameters_text(Path("rig"), [], given))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    found = read_parameters(Path("lab").rename("elsewhere/lab") / "rig/params.yaml")
    assert load_airframe(Settings(**found)).width == 0.3 and lens.samefile(found["camera"])


@pytest.mark.parametrize("name", ["ground_station.yaml", "fixed_camera.yaml"])
def test_the_shipped_parameter_files_are_valid(name):
    assert (
        load_airframe(
            Settings().updated(read_parameters(ROOT / "uav_detect_launch/config" / name))
        ).width
        > 0
    )


def test_an_airframe_is_a_preset_or_a_file_and_never_a_default(tmp_path):
    file = write(tmp_path / "mine.yaml", "Width: 0,3\nlength: 0.2\nheight: 0.1\nname: mine\n")
    assert load_airframe(Settings(airframe=str(file))).width == 0.3
    assert load_airframe(Settings(airframe="ardrone2", airframe_size=(0.5, 0.4, 0.1))).width == 0.4
    for name, complaint in (("", "target's size"), ("ardrone", "neither a file nor a preset")):
        with pytest.raises(InputError, match=complaint):
            load_airframe(Settings(airframe=name))


def test_naming_another_airframe_drops_the_size_fitted_to_the_last():
    assert (
        load_airframe(Settings(airframe_size=(1, 1, 0.3)).overridden({"airframe": "tello"})).width
        == 0.17
    )
