"""The page in a real browser, and the files beside it."""

import os
import shutil

import numpy as np
import pytest
from selenium import webdriver

from samples import CAMERA_YAML, SAMPLE, metrics, rows, write
from uav_detect.cli.main import main
from uav_detect.evaluate.document import Document, Table, write_document

NAME = "<img src=x onerror=alert(1)> $a_b$ & 50%"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    bag = shutil.copytree(SAMPLE, folder / NAME)
    with pytest.raises(SystemExit) as stop:
        main(["evaluate", str(bag), "--airframe", "ardrone2", "--out", str(folder / "out")])
    assert not stop.value.code
    return folder / "out"


@pytest.fixture
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_page_leads_with_the_answer_needs_no_other_file_and_keeps_names_as_text(out, browser):
    browser.get((out / "report.html").as_uri())

    def each(selector, value):
        return browser.execute_script(
            f"return [...document.querySelectorAll('{selector}')].map(x => {value})"
        )

    assert each("h1", "x.textContent") == [f"Position error: {NAME}"]
    assert each(".headlines b", "x.textContent")[0] == f"{100 * metrics(out)['rms']['mean']:.1f} cm"
    heights, widths = each("svg", "x.clientHeight"), each("img", "x.naturalWidth")
    assert len(heights) == len(list(out.glob("plots/*.pdf"))) >= 6 and min(heights) > 100
    assert widths and min(widths) > 100
    assert not browser.execute_script("return performance.getEntriesByType('resource')")
    assert not browser.get_log("browser")


def test_boxes_with_no_pictures_get_a_page_too(cli, tmp_path):
    places = (",".join(x[name] for name in ("frame", *"xyz")) for x in rows(SAMPLE / "truth.csv"))
    truth = write(tmp_path / "truth.csv", "\n".join(["frame,x,y,z", *places]))
    files = ["--boxes", SAMPLE / "truth.csv", "--truth", truth, "--fps", 30]
    camera = write(tmp_path / "camera.yaml", CAMERA_YAML)
    cli("evaluate", *files, "--camera", camera, "--airframe", "ardrone2", "--out", tmp_path / "a")
    page = (tmp_path / "a/report.html").read_text()
    assert "<svg" in page and "<img" not in page
    # With no attitude, the true box is not known.
    assert metrics(tmp_path / "a")["boxes"]["f_score"] is None and "F-score" not in page


def test_the_trajectories_give_the_reported_error(out):
    estimate, truth = (np.loadtxt(out / f"{x}.tum") for x in ("estimate", "truth"))
    truth = truth[np.isin(truth[:, 0], estimate[:, 0])]
    rms = np.sqrt(np.mean(np.sum((estimate - truth)[:, 1:4] ** 2, axis=1)))
    assert rms == pytest.approx(metrics(out)["rms"]["distance"], abs=1e-4)
    assert np.linalg.norm(estimate[:, 4:], axis=1) == pytest.approx(1, abs=1e-3)


def test_the_pdfs_have_no_type_3_font_for_a_publisher_to_refuse(out):
    files = list(out.glob("plots/*.pdf"))
    assert files and [x.name for x in files if b"/Type3" in x.read_bytes()] == []


def test_names_stay_text_in_latex_and_csv(tmp_path):
    table = Table("t", "T", ["name", "x"], [[r"=a_b\input{c}%", "-1.0"]])
    write_document(tmp_path, Document("", [], [table], {}))
    latex = (tmp_path / "tables/t.tex").read_text()
    assert r"=a\_b\textbackslash{}input\{c\}\% & -1.0" in latex
    assert rows(tmp_path / "tables/t.csv") == [{"name": r"'=a_b\input{c}%", "x": "-1.0"}]
