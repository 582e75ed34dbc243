import csv
import io
import json
import shutil
import subprocess
from functools import partial
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import dprime as dp
from dprime.output.html import as_html
from dprime.output.latex import as_latex
from dprime.output.markdown import as_markdown
from dprime.output.spreadsheets import csv_bytes, xlsx_bytes
from dprime.result import Section

labels = st.text("<>/r=+-@1.$%_*`[]()|\\&#;,\"'~!: aé′", min_size=1, max_size=8).map(str.strip).filter(bool)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts += [text] if text.strip() else []


def everywhere(label):
    return [Section(label, (label,), (label,), pd.DataFrame({label: [label]}))]


@given(labels)
def test_html_keeps_any_label(label):
    assert Page(as_html(everywhere(label))).texts[1:] == [label] * 5  # after the style sheet


@given(labels)
def test_markdown_keeps_any_label(label):
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(as_markdown(everywhere(label))))
    assert page.texts == [label] * 5
    assert page.tags == {"h2", "blockquote", "p", "table", "thead", "tbody", "tr", "th", "td"}


@given(st.lists(labels | st.sampled_from(["<r>x</r>", "{=1}", "012", "http://a.b"]), min_size=1, max_size=5))
def test_a_workbook_keeps_any_label_as_text(texts):
    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes({"Table": pd.DataFrame({texts[0]: texts})}))).active
    assert [(cell.value, cell.data_type) for (cell,) in sheet] == [(text, "s") for text in [texts[0], *texts]]


def test_csv_disarms_formulas_and_nothing_else():
    formulas, plain = (
        ["=1+1", "+a", "-1+1", "@SUM(1)", "\t=1"],
        ["-1", "+2.5e3", "-", "a=b", "$x$", 'a;"b",\nc'],
    )
    frame = pd.DataFrame({"=name": pd.Categorical(formulas + plain), "x": -1.5})
    header, *rows = csv.reader(io.StringIO(csv_bytes(frame).decode()))
    assert header == ["'=name", "x"]
    assert rows == [[f"'{text}", "-1.5"] for text in formulas] + [[text, "-1.5"] for text in plain]


def test_a_result_with_awkward_labels_in_each_format(awkward_fits, awkward_labels, tmp_path):
    for extension in ("html", "md", "xlsx", "csv", "json"):
        awkward_fits.save(tmp_path / f"fits.{extension}")
    markdown = (tmp_path / "fits.md").read_text("utf-8")
    found = [
        Page(awkward_fits._repr_html_()).texts,
        Page((tmp_path / "fits.html").read_text("utf-8")).texts,
        Page(MarkdownIt().enable("table").render(markdown)).texts,
        [row[0] for row in openpyxl.load_workbook(tmp_path / "fits.xlsx")["Table"].values],
        pd.read_csv(tmp_path / "fits.csv")["participant"].str.removeprefix("'"),
        [fit["group"]["participant"] for fit in json.loads((tmp_path / "fits.json").read_bytes())["fits"]],
    ]
    assert all(set(awkward_labels) <= set(texts) for texts in found)
    assert r"\$x\$" in markdown and "mathjax_ignore" in awkward_fits._repr_html_()


def test_latex_escapes():
    frame = pd.DataFrame(
        {"G²": ["<b>", "50%_a", "$x$", "[1]", "a--b", "ΔAIC β"], "p": [0.0001, -1, *[0.5] * 4]}
    )
    text = as_latex([Section("d′", ("line\n\\end{document}",), table=frame)])
    assert text.splitlines()[2:] == [
        r"% Warning: line \end{document}",
        r"\begin{table}[htbp]",
        r"\centering",
        r"\caption{d$'$}",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"G$^2$ & p \\",
        r"\midrule",
        r"\textless{}b\textgreater{} & \textless{} .001 \\",
        r"50\%\_a & $-$1.000 \\",
        r"\$x\$ & 0.500 \\",
        r"{[}1{]} & 0.500 \\",
        r"a-{}-b & 0.500 \\",
        r"$\Delta$AIC $\beta$ & 0.500 \\",
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
def test_latex_typesets_the_labels(awkward_fits, examples, tmp_path):
    awkward_fits.save(tmp_path / "fits.tex")
    examples.fresh("measures").save(tmp_path / "measures.tex")
    dp.save(awkward_fits.counts(), tmp_path / "long.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        r"\input{fits}\input{measures}\input{long}\end{document}"
    )
    for command in (["pdflatex", "-halt-on-error", "paper"], ["pdftotext", "-layout", "paper.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    text = (tmp_path / "paper.txt").read_text("utf-8")
    assert all(label in text for label in ("<b>x</b>", "=1+1", "50%", "$x$", "@x&amp;"))


@pytest.mark.parametrize(
    ("extension", "read"), [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="openpyxl"))]
)
def test_spreadsheets_hold_the_numbers_in_full(examples, tmp_path, extension, read):
    fits = examples.fresh("fits")
    fits.save(tmp_path / f"fits.{extension}")
    numbers = fits.to_frame().select_dtypes("number")
    np.testing.assert_allclose(read(tmp_path / f"fits.{extension}")[numbers.columns], numbers, rtol=1e-14)


def test_missing_and_infinite_values_and_an_index_of_labels(tmp_path):
    columns = {"x": [np.nan, np.inf], "n": pd.array([1, None], dtype="Int64"), "d′": [None, "a"]}
    frame = pd.DataFrame(columns, index=pd.Index(["p", "q"], name="who"))
    for extension in ("csv", "xlsx", "json"):
        dp.save(frame, tmp_path / f"t.{extension}")
    assert (tmp_path / "t.csv").read_text(
        "utf-8"
    ) == '\ufeff"who","x","n","d′"\n"p","",1,""\n"q",inf,"","a"\n'
    rows = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)
    assert rows[1:] == [("p", None, 1, None), ("q", "inf", None, "a")]
    assert json.loads((tmp_path / "t.json").read_bytes())[1] == {"who": "q", "x": None, "n": None, "d′": "a"}


def test_a_workbook_refuses_what_it_would_cut(tmp_path):
    for frame in (pd.DataFrame({"x": np.zeros(1_048_576)}), pd.DataFrame({"x": ["a" * 40_000]})):
        with pytest.raises(dp.InputError, match="Excel holds"):
            dp.save(frame, tmp_path / "t.xlsx")


def test_saved_counts_are_read_back(examples, tmp_path):
    data = examples.fresh("data")
    for name in ("counts.csv", "counts.xlsx"):
        data.save(tmp_path / name)
        assert dp.read(tmp_path / name).to_frame().equals(data.to_frame())


def test_a_notebook_shows_the_top_of_a_long_table():
    html = as_html([Section(table=pd.DataFrame({"x": range(1060)}))])
    assert html.count("<td") == 60 and "1,000 more rows" in html


def test_any_results_table_can_be_parquet(examples, example_name, tmp_path):
    result = examples.fresh(example_name)
    result.save(tmp_path / "table.parquet")
    read, table = pd.read_parquet(tmp_path / "table.parquet"), result.to_frame()
    assert read.to_csv(index=False) == table.reset_index(drop=True).to_csv(index=False)


def test_parquet_keeps_labels_and_their_order(tmp_path):
    labels = pd.Categorical(["=1+1", "z", None], ["z", "=1+1"], ordered=True)
    dp.save(pd.DataFrame({"label": labels, "mixed": [1, "a", None]}), tmp_path / "table.parquet")
    read = pd.read_parquet(tmp_path / "table.parquet")
    assert read.label.array.equals(labels.as_unordered())
    assert read.mixed.fillna("").tolist() == ["1", "a", ""]
    with pytest.raises(dp.InputError, match='"a" heads several'):
        dp.save(pd.DataFrame([[1, 2]], columns=["a", "a"]), tmp_path / "table.parquet")
