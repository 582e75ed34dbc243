import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm

import dprime as dp
from dprime.output.figures import kinds
from dprime.output.figures.roc import operating_points, wilson_interval
from dprime.output.figures.style import mark, rendered, shortened

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def texts_of(figure):
    return {node.text for node in ElementTree.fromstring(rendered(figure, "svg")).iterfind(".//{*}text")}


def lines_of(axes, marker):
    """The finite points of each line with that marker; "None" for curves."""
    lines = [
        line.get_xydata()
        for line in axes.lines
        if line.get_marker() == marker and type(line).__name__ == "Line2D"
    ]
    return [line[np.isfinite(line).all(axis=1)] for line in lines]


def test_operating_points_and_their_intervals():
    np.testing.assert_allclose(operating_points(np.array([5, 3, 2, 1, 1, 2])), [[0.2, 0.5], [0.5, 0.75]])
    for successes in (0, 3, 20):
        expected = binomtest(successes, 20).proportion_ci(0.9, "wilson")
        assert wilson_interval(np.array(successes / 20), np.array(20), 0.9) == pytest.approx(
            expected, abs=1e-12
        )


def test_each_condition_has_the_curve_of_its_own_estimates(examples):
    fits = examples.fresh("fits")
    row = fits.to_frame().set_index("participant").loc["p3"]
    plain, z = fits.plot(where={"participant": "P3"}).axes
    for condition, curve, line in zip(
        ("deep", "shallow"), lines_of(plain, "None"), lines_of(z, "None"), strict=True
    ):
        at = {"d": row[f"d[condition={condition}]"], "sdratio": row["sdratio"]}
        assert np.trapezoid(curve[:, 1], curve[:, 0]) == pytest.approx(dp.uvsd().area(**at), abs=1e-3)
        middle = line[np.abs(line).max(axis=1) < 4]
        assert np.polyfit(*middle.T, 1)[0] == pytest.approx(1 / row["sdratio"])
    counts = examples.simulated_counts().query("participant == 'p3' and condition == 'deep'")
    rates = (counts[["r4", "r3", "r2"]].cumsum(axis=1) / 150).to_numpy().T
    np.testing.assert_allclose(lines_of(plain, "o")[0], rates)
    np.testing.assert_allclose(lines_of(z, "o")[0], norm.ppf(rates))


def test_bars_are_shares_within_each_tree(examples):
    (axes,) = examples.fresh("fits-model-file").plot("bars", where={"participant": "b"}).axes
    counts = examples.tree_counts().set_index("participant").loc["b"]
    names = [label.get_text() for label in axes.get_xticklabels()]
    np.testing.assert_allclose([bar.get_height() for bar in axes.patches], counts[names] / 60)
    np.testing.assert_allclose(lines_of(axes, "D")[0][:, 1], counts[names] / 60, atol=1e-6)  # saturated


def test_the_comparison_shows_each_models_curves_and_residuals(examples):
    comparison = examples.fresh("comparison").pooled
    figure = comparison.plot()
    plain, z, residuals = figure.axes
    assert len(lines_of(plain, "None")) == len(lines_of(z, "None")) == 2
    for place, fits in enumerate(comparison.fits):
        counts = fits.counts()
        pearson = (counts["observed"] - counts["expected"]) / np.sqrt(counts["expected"])
        np.testing.assert_allclose(lines_of(residuals, mark(place).marker)[0][:, 1], pearson)
    assert texts_of(figure) >= {"evsd", "uvsd", "Observed"}


def test_estimates_keep_their_participants_and_their_mean(examples):
    fits = examples.fresh("fits")
    frame = fits.to_frame()
    by_condition, by_participant = fits.plot("estimates", parameters=["d", "sdratio"]).axes
    means = frame[["d[condition=deep]", "d[condition=shallow]"]].mean()
    np.testing.assert_allclose(lines_of(by_condition, "s")[0][:, 1], means)
    ticks = [label.get_text() for label in by_participant.get_xticklabels()]
    drawn = {ticks[int(x)]: y for x, y in lines_of(by_participant, "o")[0]}
    assert drawn == dict(zip(frame["participant"], frame["sdratio"], strict=True))


@pytest.mark.parametrize("name", ["data", "data-undecided", "fits-own-model", "measures", "comparison"])
def test_every_kind_is_drawn_within_its_page(examples, name):
    result = examples.fresh(name)
    for kind in kinds(result):
        figure = result.plot(kind)
        figure.draw_without_rendering()
        box = figure.get_tightbbox()
        assert min(box.x0, box.y0, figure.get_figwidth() - box.x1, figure.get_figheight() - box.y1) > -0.02, (
            kind
        )


@pytest.mark.parametrize("kind", ["roc", "bars", "estimates", "grid"])
def test_labels_stay_text_whatever_the_users_settings(awkward_fits, awkward_labels, kind):
    with mpl.rc_context({"text.usetex": True}):
        before = dict(mpl.rcParams)
        texts = " ".join(
            texts_of(awkward_fits.plot(kind, **({"parameters": "d"} if kind == "estimates" else {})))
        )
        assert dict(mpl.rcParams) == before
    assert all(label in texts for label in (awkward_labels if kind == "grid" else awkward_labels[:4]))


def test_a_legend_keeps_a_label_that_begins_with_an_underscore(awkward_fits, awkward_labels):
    assert texts_of(awkward_fits.plot(by="participant")) >= set(awkward_labels)


def test_perfect_and_one_sided_participants_are_drawn():
    rows = [["perfect", 9, 0, 0, 9], ["no noise", 5, 4, 0, 0], ["usual", 7, 2, 3, 6]]
    frame = pd.DataFrame(
        rows, columns=["participant", "hits", "misses", "false_alarms", "correct_rejections"]
    )
    fits = dp.fit("evsd", frame, "participant")
    assert "d (2 missing)" in texts_of(fits.plot("estimates"))
    assert texts_of(fits.plot("grid")) >= set(frame["participant"])
    assert not lines_of(fits.plot(where={"participant": "perfect"}).axes[1], "o")[0].size


@pytest.mark.parametrize(("parameter", "has_one_curve"), [("criterion", True), ("d", False)])
def test_conditions_that_differ_in_bias_alone_share_a_curve_in_the_grid(parameter, has_one_curve):
    fits = dp.fit("evsd", dp.example(), by="participant", formulas=[f"{parameter} ~ 0 + condition", "* ~ 1"])
    assert ("Fitted" in texts_of(fits.plot("grid"))) == has_one_curve


def test_a_large_grid_is_one_axes_and_comes_in_pages(examples):
    data = dp.read(examples.simulated_counts([f"s{k}" for k in range(70)], ["one"]))
    (axes,) = data.plot("grid").axes
    assert len(axes.texts) == 70
    assert [text.get_text() for text in data.plot("grid", page=2).axes[0].texts] == [
        f"s{k}" for k in range(64, 70)
    ]


def test_unequal_base_rates_are_not_summed_unasked():
    rows = [[10, 12, 8, 20, 160], [90, 160, 20, 8, 12]]
    data = dp.read(
        pd.DataFrame(rows, columns=["share", "hits", "misses", "false_alarms", "correct_rejections"])
    )
    assert texts_of(data.plot()) >= {"share", "10", "90"}


@pytest.mark.parametrize("name", ["uvsd", "ght", "metad", "sdt_cdp", "sdt_ranking"])
def test_a_model_is_drawn_without_data(name):
    model = dp.get_model(name)
    (bars,) = [axes for axes in model.plot("predictions").axes if axes.patches]
    assert sum(bar.get_height() for bar in bars.patches) == pytest.approx(
        len(model.example().definition.trees)
    )


def test_a_model_is_drawn_at_given_thresholds():
    evidence = dp.uvsd().plot(d=2, thresholds=[0, 1.5]).axes[0]
    assert [line[0, 0] for line in lines_of(evidence, "None")[2:]] == [0, 1.5]


@pytest.mark.parametrize(
    ("name", "kind", "options", "message"),
    [
        ("fits", "rock", {}, 'Did you mean "roc"'),
        ("fits-model-file", "roc", {}, "only bars and estimates"),
        ("fits", "roc", {"were": {}}, 'Did you mean "where"'),
        ("fits", "roc", {"where": "p1"}, "where takes columns"),
        ("data", "roc", {"where": {"participant": "p9"}}, 'no participant "p9"'),
        ("comparison", "roc", {"by": "condition"}, 'summed over "condition"'),
        ("fits", "estimates", {"parameters": "dd"}, 'no estimate "dd"'),
        ("measures", None, {"measures": "d"}, 'no measure "d"'),
        ("fits", "grid", {"page": 2}, "from 1 to 1"),
    ],
)
def test_mistakes(examples, name, kind, options, message):
    with pytest.raises(dp.InputError, match=message):
        examples.fresh(name).plot(kind, **options)


def test_series_never_differ_in_colour_alone():
    assert len({(mark(k).marker, str(mark(k).dashes)) for k in range(24)}) == 24


def test_a_figure_shows_in_a_notebook_repeats_exactly_and_needs_no_pyplot(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    monkeypatch.delattr(mpl, "pyplot", raising=False)
    draw = dp.from_counts([75, 25, 30, 20]).plot
    assert draw("bars")._repr_png_()[0].startswith(b"\x89PNG")
    assert rendered(draw("bars"), "svg") == rendered(draw("bars"), "svg")
    assert b"/Type3" not in rendered(draw("bars"), "pdf")


def test_conditions_that_share_a_class_each_have_its_points(examples):
    counts = examples.simulated_counts().query("stimulus == 'old' or condition == 'deep'")
    counts = counts.assign(condition=counts.condition.where(counts.stimulus == "old"))
    summed = counts.groupby(counts.condition.fillna("new"))[["r4", "r3", "r2"]].sum().cumsum(axis=1) / 600
    data = dp.read(counts)
    fits = dp.fit("uvsd", data, by=["participant", "condition"])
    for figure in (data.plot(by="condition"), dp.measures(data, "condition").plot("roc"), fits.plot()):
        for marker, level in (("o", "deep"), ("s", "shallow")):
            np.testing.assert_allclose(lines_of(figure.axes[0], marker)[0], summed.loc[["new", level]].T)
    alone = fits.plot(where={"condition": "shallow"}).axes[0]
    np.testing.assert_allclose(lines_of(alone, "o")[0], summed.loc[["new", "shallow"]].T)


def test_shortened_labels_keep_what_tells_them_apart():
    labels = [
        f"studied under full attention with a {gap} retention interval in the morning"
        for gap in ("short", "long")
    ]
    assert shortened(labels, 24) == ["…short …", "…long …"]
    alike = shortened([f"{'a' * 30}{digit}{'b' * 30}" for digit in "12"], 12)
    assert len(set(alike)) == 2 and max(map(len, alike)) <= 12


def test_letters_that_no_font_has_are_reported_once_and_only_where_they_are_lost(examples):
    figure = dp.read(examples.simulated_counts(conditions=("深い\U00013000", "浅い"))).plot(by="condition")
    assert "浅い" in texts_of(figure)
    with pytest.warns(UserWarning, match="No font here") as caught:
        rendered(figure, "png", dpi=30)
    assert len(caught) == 1


def test_saving_from_several_threads_leaves_the_settings_alone(examples):
    before, data = dict(mpl.rcParams), examples.fresh("data")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: rendered(data.plot("bars"), "svg"), range(4)))
    assert dict(mpl.rcParams) == before
