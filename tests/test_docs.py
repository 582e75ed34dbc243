"""The manual: its examples run, and its reference pages are complete."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest
from typer.main import get_command

import dprime
from dprime.cli.app import build_app
from dprime.tasks.registry import TASKS
from scripts.reference_pages import on_page_markdown

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.DOTALL | re.MULTILINE)
UNRUN_BLOCK = re.compile(r"^```sh\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_examples_run(page, cli, request, tmp_path, monkeypatch):
    """A page's Python blocks, and the dprime commands of its bash blocks, in order in an empty folder."""
    text = page.read_text("utf-8")
    if page.parent.name == "tutorials" and "data/" in text:
        shutil.copytree(request.getfixturevalue("shared_data"), tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(partial(TASKS.__setitem__, slice(None), list(TASKS)))  # an example registers one
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert words[0] == "dprime", f"a bash block holds only what this test runs: {line}"
                outcome = cli(*words[1:])
                assert outcome.status == 0, f"{line}\n{outcome.err}"


def test_the_commands_that_cannot_run_here_have_real_options():
    """Those in sh blocks need a user's files or a cluster, or serve until they are stopped."""
    blocks = [code for page in PAGES for code in UNRUN_BLOCK.findall(page.read_text("utf-8"))]
    lines = [shlex.split(line, comments=True) for line in "".join(blocks).replace("\\\n", " ").splitlines()]
    commands = get_command(build_app()).commands
    shown = [words[1:] for words in lines if words[:1] == ["dprime"]]
    assert len(shown) > 10
    for name, *words in shown:
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= known


def built(name):
    return on_page_markdown((ROOT / "docs" / name).read_text("utf-8"))


@pytest.mark.parametrize("name", dprime.__all__)
def test_every_public_name_has_a_docstring(name):
    value = getattr(dprime, name)
    assert value.__doc__ and value.__doc__ != type(value).__doc__
    assert not value.__doc__.startswith(f"{name}(")  # which is what a dataclass makes up


def test_the_api_page_has_every_public_name():
    page = built("api.md")
    assert sorted(re.findall(r"(?m)^### (.*)", page)) == sorted(dprime.__all__)
    assert "dp.load(path)" in page


@pytest.mark.parametrize("command", [command.name for command in build_app().registered_commands])
def test_the_command_page_has_every_option(command, cli):
    sections = dict(re.findall(r"(?ms)^## (.*?)$(.*?)(?=^## |\Z)", built("command-line.md")))
    text = sections[command] + sections["Data options"] * ("#data-options" in sections[command])
    options = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", cli(command, "--help").out)
    assert [option for option in options if not re.search(rf"{option}[ `,]", text)] == ["--help"]


def test_a_bar_in_a_table_loses_its_backslash_only_in_code():
    assert on_page_markdown(r"| `(1 \| item)` | a \| b |") == r"| `(1 | item)` | a \| b |"


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {dprime.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {dprime.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
