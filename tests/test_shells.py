"""Printed commands are pasted into every shell that this computer has."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import dprime as dp
from dprime import shells

FROM_INPUT = ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", "-"]
# How each is started so that it takes its input as if typed, with "!" and "%" meaning what they then do.
SHELLS = {
    "bash": (shells.POSIX, ["--norc", "--noediting", "-i"]),
    "zsh": (shells.POSIX, ["-f", "-i", "+Z"]),
    "cmd": (shells.CMD, ["/d", "/q"]),
    "pwsh": (shells.POWERSHELL, FROM_INPUT),
    "pwsh legacy": (shells.WINDOWS_POWERSHELL, FROM_INPUT),
    "powershell": (shells.WINDOWS_POWERSHELL, FROM_INPUT),
}
USUAL = [
    *("d ~ condition * load + (1 + load | participant)", "* ~ 1", "*", "~", "(a + b)^2", "d > 0 & g < 1"),
    *("my data/week 1.csv", r"C:\My Data\a (copy).csv", r"data\*.csv", "~/a.csv", "it's", "a;b", "#1", "@a"),
    *("coherence=50%", "50% or 75%", "phase!=practice", "rt>0.2", "{a,b}", "[12]", "a?", "=a", "--by", "-o"),
    *("1,2,3", "01,02", "1.50,2.0", "-1,0,1", "6..1", "3,", "1e3", "0x10", "1kb", "-a.b", "-", "a=b", "a:b"),
]
SPECIAL = [
    *("d ~ `list length`", "$5", "$HOME", "$(exit)", "%PATH%", "%PATH:a=b%", "a %OS% b", "wow!", "!!", ""),
    *('say "a b" & exit', '"', 'a"b', '\\"', "my data\\", "data\\", r"\\server\share", "it's $1", "a\\%OS%"),
]
ECHO = "import json, sys; open('said.json', 'w').write(json.dumps(sys.argv[1:]))"


@pytest.fixture(params=SHELLS)
def paste(request, tmp_path, monkeypatch):
    """Pastes a line, in which `python` is this one, and returns what was printed."""
    kind, flags = SHELLS[request.param]
    name, _, mode = request.param.partition(" ")
    setting = f"$PSNativeCommandArgumentPassing = '{mode}'\n" if mode else ""
    if not (program := shutil.which(name)) or (os.name == "nt" and kind == shells.POSIX):
        pytest.skip(f"{name} is not a shell of this system")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("HISTFILE", str(tmp_path / "history"))

    def pasted(line):
        typed = {"input": f"{setting}{line}\n\nexit\n", "encoding": "utf-8", "errors": "replace"}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run([program, *flags], **typed, **streams, start_new_session=True).stdout

    pasted.kind = kind
    return pasted


def received(paste, words):
    Path("echo.py").write_text(ECHO)
    output = paste(shells.spellings(["python", "echo.py", *words])[paste.kind])
    assert Path("said.json").exists(), output
    return json.loads(Path("said.json").read_text())


def test_usual_words_are_written_alike_for_all_shells():
    assert len(set(shells.spellings([*USUAL, "d′ in Tromsø"]).values())) == 1
    words = ["dprime", "fit", "my data", "--scale", "1,2,3", "-f", "d ~ condition"]
    assert shells.command_line(words) == 'dprime fit "my data" --scale 1,2,3 -f "d ~ condition"'


def test_words_arrive_as_they_were(paste):
    assert received(paste, USUAL + SPECIAL) == USUAL + SPECIAL


def test_random_words_arrive_as_they_were(paste):
    draw, pieces = random.Random(1), [*"ab01 ,.-+=:/\\\"'`$%!^&|<>()*~;#@", "OS"]
    words = ["".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(300)]
    assert received(paste, words) == words


def test_a_line_break_begins_no_command(paste):
    expected = "a b" if paste.kind == shells.CMD else "a\nb"
    assert received(paste, ["a\nb", "c"]) == [expected, "c"]


def test_the_command_that_answers_a_question_runs(paste):
    """From dprime's own process, which has to find out what its shell is."""
    trials = pd.read_csv(dp.example())
    trials["was $5"] = trials["stimulus"].map({"old": "$5 (50%)", "new": "a & b"})
    Path("my data").mkdir()
    trials.drop(columns="stimulus").to_csv("my data/it's 100%.csv", index=False)
    words = ["dprime", "fit", "my data/it's 100%.csv", "-m", "evsd", "--stimulus", "was $5", "--json"]
    first = shells.spellings([*words, "-f", "d ~ (1 + condition)"])[paste.kind]
    question = paste(f"python -m {first}")
    offered = re.search(r"(?m)^  (dprime fit .*)$", question)
    assert offered, question
    answer = paste(f"python -m {offered[1]}")
    assert '"formulas": ["d ~ (1 + condition)"' in answer, answer
