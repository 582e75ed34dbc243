"""Sets the project up in .venv, then runs a task. It needs only Python and pip.

python run.py example    a report on the simulated example data
python run.py test       the tests; further arguments go to pytest
python run.py check      lint, types, the direction of imports, and the manual's build
python run.py wheels     that every library has a wheel for each system and Python; --pin first pins anew
"""

import compileall
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def call(*command: object) -> None:
    if status := subprocess.run(list(map(str, command)), cwd=ROOT, check=False).returncode:
        sys.exit(status)


def module(*arguments: object) -> None:
    call(PYTHON, "-m", *arguments)


def install(extras: str = "") -> None:
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", symlinks=os.name != "nt")
    print("Installing into .venv ...", flush=True)
    pip = (sys.executable, "-m", "pip", "--python", PYTHON)
    call(*pip, "install", "--quiet", "--constraint", "constraints.txt", "--editable", f".{extras}")
    compileall.compile_dir(ROOT / "src", quiet=1)


def example() -> None:
    install()
    if not (ROOT / "example.csv").exists():
        module("dprime", "example")
    module("dprime", "fit", "example.csv", "--model", "uvsd", "--by", "condition")
    module("dprime", "report", "example.csv", "--by", "condition", "-o", "report.html")


def test(*arguments: str) -> None:
    install("[test]")
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        # Where the download fails, the browser tests skip and say so.
        subprocess.run([PYTHON, "-m", "playwright", "install", "--only-shell", "chromium"], check=False)
    module("pytest", "-q", "-rs", "-n", "auto", "--dist", "loadfile", *arguments)


def check() -> None:
    install("[test,dev]")
    module("ruff", "check", ".")
    module("ruff", "format", "--check", ".")
    module("mypy")
    call(PYTHON.with_name("lint-imports"))
    module("mkdocs", "build", "--strict", "--quiet")


def wheels(*arguments: str) -> None:
    install("[dev]")
    module("scripts.wheels", *arguments)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (example, test, check, wheels)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
