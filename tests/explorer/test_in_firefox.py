"""The whole path once more, in another browser."""

import time

import dprime as dp
from tests.needs import missing

from .driving import serving, write_study
from .firefox import NO_FIREFOX, PROGRAM, firefox

FRAMES_HEADING = """async (frame) => {
    while (!frame.contentDocument.querySelector("h1")) await new Promise((resume) => setTimeout(resume, 20));
    return frame.contentDocument.querySelector("h1").textContent;
}"""


def test_from_files_to_the_report_with_back_forward_and_a_stopped_server(tmp_path):
    if PROGRAM is None:
        missing(NO_FIREFOX)
    files = sorted(write_study(tmp_path / "study").iterdir())[:3]
    expected = dp.fit("evsd", dp.read(files, signal=2), by="participant")
    with firefox(tmp_path / "profile", tmp_path) as tab:
        with serving() as address:
            tab.open(f"{address}#model=1ht")
            tab.click("#fit")
            tab.find(".estimate", "0.60 [0.46, 0.74]")
            tab.find("#likelihood text", "Maximum −89.88 at d 0.375, g 0.600")

            tab.choose_files("#upload", files)
            tab.click(".question button", "Signal trials: 2")
            tab.find("#size", "3 participants")
            tab.choose("#add-rival", "(evsd)")
            tab.click("#fit-all")
            tab.click("#groups button", "participant bob")
            tab.find("#status", "Converged")
            assert tab.text("#g2") == f"{expected.g2[1]:.2f}"
            tab.travel(-1)
            tab.find("#rivals", f"{expected.aic.sum():.1f}")
            tab.travel(1)
            tab.find("#g2", f"{expected.g2[1]:.2f}")

            tab.click(".tab", "Your study")
            tab.click("#make-report")
            tab.find(".phase", "Starting")
            tab.click("#make-report", "Stop")
            tab.click("#make-report", "Make the report")
            tab.find("#report-command", "dprime report ann.csv bob.csv cy.csv --signal 2 --model evsd")
            assert "Report on" in tab.ask("iframe", FRAMES_HEADING)
            assert tab.problems == []

        tab.click(".downloads button", ".dprime")
        tab.choose("#model", "(luce)")
        tab.find("#notice", "start it again with: dprime explore")
        saved = tmp_path / "report.dprime"
        for _ in range(200):
            if saved.exists() and saved.stat().st_size and not list(tmp_path.glob("*.part")):
                break
            time.sleep(0.05)
    assert dp.load(saved).posterior is not None
