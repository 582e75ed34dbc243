import json
import math
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from dprime.errors import InputError
from dprime.models.checks import identification
from dprime.models.equations import eqn_text, model_from_text
from dprime.models.records import model_from_record, model_record
from dprime.models.registry import get_model

GUESSING = """\
old hit D
old hit (1-D)*g
old miss (1-D)*(1-g)
new fa g
new cr (1-g)
"""


def eqn(text):
    return model_from_text("test.eqn", text)


def listed(text):
    return model_from_text("test.model", text)


def links(model):
    return {p.name: p.link.name for p in model.parameters}


@pytest.mark.parametrize(
    "heading",
    [
        "",
        "5\n",
        "# a comment\n",
        "\n\n5\n\n",
        "Guessing\n",
        "My guessing model\n",
        "Two high-threshold model\n",
        "Model of old-new recognition (Exp. 2)\n",
        "old and new\n",
        "Experiment number 2\n",
        "A title\n5\n",
    ],
)
def test_the_first_line_may_be_a_count_a_title_or_an_equation(heading):
    model = eqn(heading + GUESSING)
    assert model.data_categories == ("hit", "miss", "fa", "cr")
    assert model.probabilities(D=0.375, g=0.6) == approx([0.75, 0.25, 0.6, 0.4])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  # note\n\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", ";"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("-", " – ").replace("*", " * "),
        lambda text: "\ufeff" + text.rstrip(),
    ],
)
@pytest.mark.parametrize("suffix", [".EQN", ".txt"])
def test_files_as_people_save_them(tmp_path, change, suffix):
    path = tmp_path / f"test{suffix}"
    path.write_bytes(change(GUESSING).encode())
    assert get_model(path) == eqn(GUESSING)


def test_another_encoding_matters_only_in_an_equation(tmp_path):
    path = tmp_path / "test.eqn"
    path.write_text("Modell für Bröder\n" + GUESSING, encoding="cp1252")
    assert get_model(path) == eqn(GUESSING)
    for encoding in ("cp1252", "utf-16"):
        path.write_text(GUESSING.replace("miss", "überse"), encoding=encoding)
        with pytest.raises(InputError, match="UTF-8"):
            get_model(path)


def test_categories_keep_their_text():
    assert eqn("t NA p*q\nt 1 p*(1-q)\nt 10 (1-p)*q\nt 2 (1-p)*(1-q)").data_categories == (
        "NA",
        "1",
        "10",
        "2",
    )
    assert eqn("1 10 p*q\n1 2 1-p\n1 9 p*(1-q)").data_categories == ("2", "9", "10")
    assert eqn("a yes p\na no 1-p\nb yes q\nb no 1-q").data_categories == ("a:yes", "a:no", "b:yes", "b:no")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GUESSING.replace("old hit (1-D)*g\n", ""), 'tree "old" sum to 0.75, not 1, at D = 0.5 and g = 0.5'),
        ("old hit D\n" + GUESSING, 'tree "old" sum to 1.5'),
        ("lone x g\n" + GUESSING, 'tree "lone" sum to 0.5'),
        (GUESSING.replace("new cr (1-g)", "new cr (1-D)"), 'tree "new" sum to'),
        (GUESSING.replace("(1-D)*g", "(1-D)g"), r'line 2, column 14: An operator such as "\*"'),
        (GUESSING.replace("(1-D)*g", "(1-D*g"), r'line 2, column 15: A "\)" is missing'),
        (GUESSING.replace("hit D", "hit D*"), "line 1, column 11"),
        (GUESSING.replace("fa g", "fa 0,5"), "line 4, column 9: .*decimals with a point"),
        (GUESSING.replace("fa g", "fa pnrom(g)"), 'line 4, column 8: .*Did you mean "pnorm"'),
        (GUESSING.replace("fa g", "fa __import__('os')"), "line 4"),
        (GUESSING.replace("new fa g", "new"), "line 4.*a tree's name, a category's name and a probability"),
        ("t a p\nt b 1-p\nu c 1", 'Tree "u" has only one category'),
        ("t a 0.5\nt b 0.5", "no parameter"),
        ("t a 1+p\nt b -p", "above 0"),
        ("t a p/0\nt b 1-p", "sum to inf"),
        ("# nothing\n", "no equations"),
        ("8\n", "has no tree"),
        ("t a p\nt b " + "(" * 60 + "1-p" + ")" * 60, "nested more than 50"),
        ("t a p\nt b 1-p" + "+0" * 11_000, "limit is 20,000"),
        (
            "".join(f"t{k} a{k} p{k}\nt{k} b{k} 1-p{k}\n" for k in range(301)),
            "301 parameters; the limit is 300",
        ),
        ("#" * 500_001, "longer than 500,000"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_located(text, message):
    with pytest.raises(InputError, match=message):
        eqn(text)


def test_operators_bind_as_in_r():
    model = listed("-p^2 + 2*p/4/1e0 + 2^-1\n.5 - p/2 + p**2")
    assert model.probabilities(p=0.4) == approx([0.54, 0.46])


def test_ranges_follow_from_use():
    signal = listed(
        "pnorm((c-mu)/s)\n1-pnorm((c-mu)/s)\n\nR + (1-R)*pnorm(c/sqrt(v))\n(1-R)*(1-pnorm(c/sqrt(v)))"
    )
    assert links(signal) == {"c": "identity", "mu": "identity", "s": "log", "R": "probit", "v": "log"}
    assert signal.probabilities(c=0.5, mu=1, s=2, R=0, v=1)[::2] == approx(stats.norm.cdf([-0.25, 0.5]))
    gaps = listed("pnorm(c)\npnorm(c+gap)-pnorm(c)\n1-pnorm(c+gap)\n\nexp(-rate)\n1-exp(-rate)")
    assert links(gaps) == {"c": "identity", "gap": "log", "rate": "log"}
    assert gaps.probabilities(c=0, gap=1, rate=2)[3] == approx(math.exp(-2))
    assert links(listed("a/(a+1)\n1/(a+1)")) == {"a": "log"}


@pytest.mark.parametrize(
    "text", ["pnorm(a)\npnorm(b)-pnorm(a)\npnorm(c)-pnorm(b)\n1-pnorm(c)", "a\nb\nc\n1-a-b-c"]
)
def test_searches_start_where_differences_are_positive(text):
    model = listed(text)
    assert (model.probabilities(**{p.name: p.initial for p in model.parameters}) > 0).all()


def test_a_parameter_may_share_its_name_with_an_argument():
    assert listed("n\n1-n").random(2, 5, at={"n": 1}).tolist() == [[5, 0], [5, 0]]


def test_branches_merge_whatever_the_order_of_their_factors():
    (tree,) = eqn("t a D\nt a g*(1-D)\nt b (1-D)*(1-g)").definition.trees
    paths = [([step.label for step in branch.steps], branch.category) for branch in tree.branches]
    assert paths == [(["D"], "a"), (["1 − D", "g"], "a"), (["1 − D", "1 − g"], "b")]


def test_a_product_of_many_sums_is_read_but_not_multiplied_out():
    term = "*".join(f"(p{k}*q+(1-p{k})*q)" for k in range(40))
    model = listed(f"{term}\n1-{term}")
    assert len(model.parameters) == 41
    with pytest.raises(InputError, match="not a processing tree"):
        eqn_text(model)


def test_records_hold_the_text():
    model = eqn(GUESSING)
    assert model_record(model)["text"] == GUESSING
    assert (
        model_from_record(json.loads(json.dumps(model_record(model))))
        == model
        == pickle.loads(pickle.dumps(model))
    )


@pytest.mark.parametrize(
    ("file", "parameters", "categories", "rank"),
    [
        ("2htm.eqn", 3, 4, 2),
        ("2htsm.eqn", 8, 9, 6),
        ("5points.2htm.model", 7, 20, 7),
        ("broeder.sdt.model", 7, 20, 7),
        ("rb.fig1.model", 3, 4, 3),
        ("rb.fig1.model.eqn", 3, 4, 3),
        ("rb.fig2.model", 15, 30, 15),
        ("PC-Model_1gr.EQN", 4, 6, 4),
        ("PC-Model_2gr.EQN", 8, 12, 8),
    ],
)
def test_published_files_are_read_and_written(shared_data, tmp_path, file, parameters, categories, rank):
    model = get_model(shared_data / "models" / file)
    assert (len(model.parameters), len(model.data_categories)) == (parameters, categories)
    assert identification(model.definition).rank == rank
    model.save(tmp_path / "copy.eqn")
    copy, values = (
        get_model(tmp_path / "copy.eqn"),
        {p.name: 1 / k for k, p in enumerate(model.parameters, 2)},
    )
    assert (copy.data_categories, links(copy)) == (model.data_categories, links(model))
    assert copy.probabilities(**values) == approx(model.probabilities(**values))


def test_identification_names_only_the_parameters_concerned():
    found = identification(listed("a*b\n1-a*b\n\nc\n1-c\n\nc\n1-c").definition)
    assert (found.rank, found.free_categories, found.unidentified) == (2, 3, ("a", "b"))


PIECES = [
    *"()*+-/^ \t\n#;,.é$\0",
    "1",
    "0",
    "1e999",
    "p",
    "g",
    "old",
    "1-",
    "pnorm(",
    "log(",
    "sqrt(",
    "²",
    "٣",
]


@settings(max_examples=250)
@given(
    st.lists(
        st.tuples(st.integers(0, len(GUESSING)), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4
    ),
    st.sampled_from([eqn, listed]),
)
def test_a_damaged_file_is_refused_or_is_still_a_model(edits, read):
    text = GUESSING if read is eqn else "D + (1-D)*g\n(1-D)*(1-g)\n\npnorm(c/s)\n1-pnorm(c/s)\n"
    for place, length, piece in edits:
        text = text[:place] + piece + text[place + length :]
    try:
        model = read(text)
    except InputError:
        return
    total = model.probabilities(**{p.name: p.initial for p in model.parameters}).sum()
    assert total == approx(len(model.definition.trees), abs=1e-5)
