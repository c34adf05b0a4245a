import re
import subprocess
import sys

from samples import ROOT


def test_the_settings_page_is_current():
    page = subprocess.run(
        [sys.executable, ROOT / "tools/settings_page.py"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert (ROOT / "docs/settings.md").read_text() == page.stdout


def test_every_link_between_pages_leads_somewhere():
    pages = [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("uav_detect_py/uav_detect/models/*.md"),
    ]
    links = [
        (page, x)
        for page in pages
        for x in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert links and [x for page, x in links if not (page.parent / x).exists()] == []
