"""Which parts a report has, what it says of the others, and what it refuses."""

import re

import numpy as np
import pytest

import dprime as dp
from dprime.models.registry import FAMILIES
from dprime.reporting.wording import cited, number, probability


def formulas(report):
    return {name: formula.right for name, formula in report.posterior.specification.formulas.items()}


def test_one_table_has_no_ranking_and_says_why(one_table):
    assert list(one_table.left_out) == ["Comparison of models", "Each participant’s ROC", "Hierarchical fit"]
    assert "fit" not in one_table.tables
    assert "AIC" not in one_table.text
    for reason in one_table.left_out.values():
        assert reason.partition("--")[0] in one_table.html
    assert "uvsd" in one_table.html.partition("Left out uvsd")[1]


def test_two_participants_are_too_few_to_sample(trials):
    report = dp.report(dp.read(trials[trials["participant"] <= "p02"], item=False), models="evsd")
    assert report.posterior is None
    assert "the data have 2" in report.left_out["Hierarchical fit"]
    assert "item and condition" in report.left_out["Comparison of conditions"]
    assert "participants" in report.figures


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ([20, 0, 0, 20], "rest on corrected rates"),
        ([0, 90, 0, 10], "cannot be estimated"),
        (dp.from_counts(noise=[2, 3, 5], signal=[5, 3, 2]), "Is the scale reversed?"),
        (dp.from_counts(noise=[12, 8, 0, 0], signal=[0, 0, 7, 13]), "do not overlap"),
    ],
)
def test_awkward_counts_are_flagged(data, said):
    report = dp.report(data)
    assert said in " ".join(repr(report).split())
    assert not re.search(r"\b(nan|inf)\b", report.text)
    assert "measures" in report.tables


def test_conditions_within_participants_get_slopes(awkward):
    condition = "C(`it's <i>a</i> & b`)"
    assert formulas(awkward)["d"] == f"{condition} + ({condition} | file)"
    assert formulas(awkward)["delta1"] == f"{condition} + (1 | file)"


def test_many_conditions_vary_within_participants_without_slopes(trials):
    frame = trials.assign(block=np.arange(len(trials)) // 16 % 10)
    report = dp.report(dp.read(frame, item=False), by="block", models="evsd", draws=20)
    assert formulas(report)["d"] == "C(block) + (1 | participant) + (1 | participant:block)"
    printed = report.chapters[2].blocks[0].printed
    assert list(printed.columns) == ["block", "H", "F", "d′", "c", "area"]
    assert len(report.plot("participants").axes[0].texts) == 5 * 10


def test_groups_get_no_slopes_and_a_users_formula_stands(trials):
    frame = trials.assign(group=np.where(trials["participant"] < "p03", "a", "b"))
    data = dp.read(frame, item=False)
    report = dp.report(data, by=["group", "participant"], models="evsd", formulas="bias ~ 1", draws=20)
    assert formulas(report)["d"] == "C(group) + (1 | participant)"
    assert formulas(report)["bias"] == "1"
    assert report.tables["differences"]["df"].dtype == float  # Welch's
    assert "not yet reliable" in report.text
    assert any("not yet reliable" in warning for warning in report.to_dict()["warnings"])


def test_a_design_with_an_empty_cell_is_sampled(trials):
    frame = trials.assign(half=np.where(trials["item"] < "w161", "a", "b"))
    frame = frame[(frame["half"] == "b") | (frame["condition"] == "deep")]
    report = dp.report(frame, by=["condition", "half"], models="evsd", draws=20)
    assert len(report.tables["posterior"].query("parameter == 'd'")) == 3
    assert list(report.tables["contrasts"]["at"][:2]) == ["half b", "condition deep"]


def test_a_model_to_sample_joins_the_rivals(trials):
    report = dp.report(trials, models=["evsd", "uvsd"], hierarchical=dp.dpsd(), draws=20)
    assert report.comparison.names == ("evsd", "uvsd", "dpsd")
    assert report.posterior.model.name == report.model == "dpsd"


def test_the_paragraph_accounts_for_rows_and_cites_what_it_names(awkward):
    methods, *_, references = awkward.text.split("\n\n")
    assert "1,600 trials from 5 participants" in methods
    assert "Of 1,625 rows of data, we excluded 20 where" in methods
    assert f"dprime {dp.__version__}" in methods
    assert "(seed 7)" in methods
    assert "by-participant slopes for d" in methods
    in_text = set(re.findall(r"[(;] ?([A-Z][^();]*, \d{4})\)", methods))
    assert in_text == {cited(line) for line in references.splitlines()}
    assert {"Green & Swets, 1966", "Vehtari et al., 2021"} <= in_text


def test_every_registered_citation_can_be_shortened():
    for family in (family for family in FAMILIES.values() if family.citation):
        assert re.fullmatch(r"[A-Z]\w+( & [A-Z]\w+| et al\.)?, \d{4}", cited(family.citation))


def test_numbers_as_journals_print_them():
    assert [number(value) for value in (-0.001, -1.5, 1234.567, np.nan)] == ["0.00", "−1.50", "1,234.57", "–"]
    assert [probability(value) for value in (0, 0.0421, 1)] == ["< .001", "= .042", "> .999"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"by": "conditon"}, 'Did you mean "condition"'),
        ({"by": "item"}, "at most 30"),
        ({"hierarchical": False, "formulas": "d ~ 1"}, "switched off"),
        ({"models": "evsd", "formulas": "dd ~ 1"}, 'no parameter "dd"'),
        ({"models": "evsd", "options": {"m": 4}}, 'option "m"'),
        ({"models": {"a: b": "evsd"}}, "cannot hold"),
        ({"output": "report.docx"}, "not a format"),
    ],
)
def test_bad_requests_are_refused(trials, keywords, message):
    with pytest.raises(dp.InputError, match=message):
        dp.report(trials, **keywords)


def test_data_that_support_nothing_are_refused(trials):
    with pytest.raises(dp.InputError, match="no noise trials"):
        dp.report([1, 0, 0, 0])
    with pytest.raises(dp.InputError, match="no conditions"):
        dp.report(trials.assign(site="here"), by="site")
    with pytest.raises(dp.InputError, match="models="):
        dp.report([5, 6, 7])
