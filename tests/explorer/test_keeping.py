"""No action loses counts or settings, nothing shown outlives its inputs, and the history holds the state."""

from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dprime as dp

from .driving import Explorer, serving

PDF = {"name": "paper.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4\n\x00\x01\xff"}
RATINGS = "40 30 20 10 10 15 25 50"


def view(explorer):
    return explorer.counts(), explorer.scene()["values"], explorer.texts("#workbench, #code")


def test_an_unreadable_file_leaves_the_counts(explorer):
    explorer.upload(dp.example())
    explorer.box("noise 1").fill("7")
    before = view(explorer)
    explorer.drop(PDF)
    assert "paper.pdf" in explorer.texts("#data .flag")[0]
    assert explorer.counts() == before[0]
    explorer.click("Undo")
    explorer.until("state.file.reading")
    assert view(explorer) == before


def test_every_action_that_replaces_something_can_be_undone_and_redone(explorer):
    explorer.follow("n_ratings=4&trials=100&counts=" + RATINGS.replace(" ", ",")).type("d", 0.3)
    actions = [
        explorer.fit,
        lambda: explorer.click("Reset"),
        lambda: explorer.click("Use as data"),
        lambda: explorer.click("Pin curve"),
        lambda: explorer.open_model("dpsd"),
        lambda: explorer.choose("n_ratings", 5),
        lambda: explorer.paste("1 2 3 4 5\n5 4 3 2 1"),
        lambda: explorer.click("Clear"),
    ]
    views = [view(explorer)]
    for action in actions:
        action()
        views.append(view(explorer))
        assert views[-1] != views[-2]
    for earlier in views[-2::-1]:
        explorer.back()
        assert view(explorer) == earlier
    for later in views[1:]:
        explorer.forward()
        assert view(explorer) == later


def test_back_shows_each_link_with_its_own_counts(explorer):
    for link, counts in [("model=sdt_yn", "   "), ("model=sdt_yn&counts=9,8,7,6", "9 8 7 6")]:
        explorer.page.goto(f"{explorer.address}#{link}")
        explorer.until(f"state.model.page.id === 'sdt_yn' && state.tables.size === {int('counts' in link)}")
        assert explorer.counts() == counts
    explorer.back()
    assert explorer.counts() == "   "
    assert "counts" not in explorer.page.url


@pytest.mark.parametrize("text", ["1,200", "12.5"])
def test_a_count_typed_wrongly_key_by_key_stays_flagged_and_is_not_fitted(explorer, text):
    explorer.follow("model=1ht").box("signal yes").fill("")
    explorer.box("signal yes").press_sequentially(text)
    explorer.type("d", 0.2)
    explorer.box("noise no").fill("21")
    assert explorer.counts() == f"{text} 25 30 21"
    assert explorer.box("signal yes").get_attribute("aria-invalid") == "true"
    assert (explorer.texts("#g2"), explorer.page.is_disabled("#fit")) == (["–"], True)
    explorer.follow(explorer.run('return (await load("state/link")).toFragment().slice(1)'))
    assert explorer.page.is_disabled("#fit")


def test_a_fitted_pin_is_refitted_to_the_next_participant_and_a_correction_keeps_them(explorer):
    each = dp.fit("uvsd", dp.example(), by="participant")
    explorer.follow("model=uvsd").upload(dp.example())
    explorer.fit()
    explorer.click("Pin curve")
    explorer.open_model("evsd")
    explorer.fit()
    explorer.click("Next group")
    explorer.until("state.fit")
    assert explorer.texts("#pinned-g2") == [f"{each.g2[0]:.2f}"]

    explorer.box("noise 1").fill("3")
    assert explorer.texts("#pinned-g2, #status") == []
    assert explorer.texts(".stepper option:checked") == ["participant p01"]
    assert explorer.page.is_visible("#edited")
    explorer.click("Next group")
    explorer.page.locator("#pinned-g2").wait_for()
    assert explorer.texts("#pinned-g2, #edited") == [f"{each.g2[1]:.2f}"]


def test_the_verdict_goes_when_a_held_value_changes(explorer):
    explorer.follow("model=dpsd&n_ratings=4&fixed=Ro,Rn,sdratio&counts=" + RATINGS.replace(" ", ",")).fit()
    explorer.type("d", 0.4)
    assert explorer.texts("#status") == ["✓ Converged"]  # no input of the fit
    explorer.type("Ro", 0.6)
    assert explorer.texts("#status, .estimate") == []


def test_a_maximum_beyond_the_plot_is_not_put_at_its_edge(explorer):
    explorer.follow("model=sdt_yn&dist=logistic&counts=90,10,10,90")
    assert "Maximum off the plot, towards higher d" in explorer.texts("#likelihood text")
    assert explorer.page.locator("#likelihood .maximum").count() == 1  # the legend's


def test_the_open_tab_and_the_threshold_type_keep_the_values(explorer):
    explorer.follow("p.d=2&p.sdratio=1.3&thresholds=-1,0,1.2,1.5,3").click("Ratings")
    for kind in ("log_ratio", "softmax", "log_distance"):
        explorer.choose("threshold_type", kind)
        assert_allclose(explorer.thresholds(), [-1, 0, 1.2, 1.5, 3], atol=1e-6)
    explorer.choose("threshold_type", "equidistant")
    line = np.polyval(np.polyfit(range(5), [-1, 0, 1.2, 1.5, 3], 1), range(5))
    assert_allclose(explorer.thresholds(), line, atol=1e-4)
    assert [explorer.scene()["named"][name] for name in ("d", "sdratio")] == [2, 1.3]


@pytest.mark.parametrize(
    ("start", "text", "counts"),
    [
        ("", "Old\t10\t15\t25\t50\nNew\t40\t30\t20\t10", RATINGS),
        ("", "\t1\t2\t3\t4\nNew\t40\t30\t20\t10\nOld\t10\t15\t25\t50", RATINGS),
        ("", "1\t2\t3\t4\n40\t30\t20\t10\n10\t15\t25\t50", RATINGS),
        ("", "item;4;3;2;1\nlure;10;20;30;40\ntarget;50;25;15;10", RATINGS),
        ("", "Sure old\tOld\tNew\tSure new\nOld\t50\t25\t15\t10\nNew\t10\t20\t30\t40", RATINGS),
        ("n_ratings=4&counts=40,30,20,10,,,,", "10 15 25 50", RATINGS),
        ("n_ratings=4&counts=1,1,1,1,10,15,25,50", "new 40 30 20 10", RATINGS),
        ("model=sdt_yn", "noise 20 30\nsignal 25 75", "75 25 30 20"),
        ("model=sdt_yn", "\tyes\tno\nold\t75\t25\nnew\t30\t20", "75 25 30 20"),
        ("model=sdt_yn", "1 2 3 4\n5 6 7 8\n9 8 7 6", "1 2 3 4 5 6 7 8 9 8 7 6"),
    ],
)
def test_pasted_rows_fill_the_table_as_their_labels_and_header_say(explorer, start, text, counts):
    explorer.follow(start).paste(text)
    explorer.until("state.notice || document.querySelector('#g2').textContent !== '–'")
    assert (explorer.counts(), explorer.texts("#notice")) == (counts, [""])


def test_four_counts_fill_the_row_with_the_cursor_or_else_say_that_they_are_yes_no(explorer):
    explorer.box("signal 1").focus()
    explorer.paste("10 15 25 50")
    explorer.until("state.tables.size")
    assert explorer.counts() == "    10 15 25 50"
    explorer.follow().paste("75 25 30 20")
    explorer.until("state.notice?.startsWith('Four counts were read as hits')")
    assert explorer.counts() == "75 25 30 20"


def test_menus_offer_only_what_works_and_keep_the_focus(explorer):
    explorer.follow("threshold_type=log_ratio").choose("n_ratings", 3)
    explorer.until("state.notice")
    assert explorer.scene()["options"]["n_ratings"] == 3
    assert "log_ratio" in explorer.texts("#option-threshold_type option:disabled")
    explorer.follow("model=uvsd").page.focus("#option-n_ratings")
    for ratings in (2, 3):  # other menus come and go before it
        explorer.choose("n_ratings", ratings)
        assert explorer.run("return document.activeElement.id") == "option-n_ratings"


def test_thresholds_go_as_far_as_the_axis(explorer):
    explorer.follow("p.d=4&p.sdratio=2").page.locator(".handle").last.press("End")
    assert explorer.thresholds()[-1] > 8
    assert float(explorer.box("threshold 5 slider").input_value()) == pytest.approx(explorer.thresholds()[-1])


def test_a_stopped_server_costs_nothing_and_the_page_says_how_to_start_it(context):
    with serving(restart="dprime explore --model 1ht") as address:
        explorer = Explorer(context.new_page(), address, "model=sdt_yn&counts=9,8,7,6")
    attempts = [
        lambda: explorer.page.select_option("#model", "luce"),
        lambda: explorer.page.click("#fit"),
        lambda: explorer.drop(dp.example()),
    ]
    for attempt in attempts:
        attempt()
        assert explorer.page.text_content("#notice p").endswith("with: dprime explore --model 1htDismiss")
        assert (explorer.page.input_value("#model"), explorer.counts()) == ("sdt_yn", "9 8 7 6")
        explorer.click("Dismiss")
    with serving(port=urlsplit(address).port):
        assert explorer.fit()["status"] == "ok"
        explorer.page.close()
