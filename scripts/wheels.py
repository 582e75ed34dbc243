"""Checks that dprime installs without a compiler on each system, under each Python that it declares.

With --pin, it first brings constraints.txt in line with pyproject.toml, keeping the pins that still fit.
"""

import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
_PYTHON = "Programming Language :: Python :: "


def resolved(*options: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--all-extras", *options]
    quiet = ["--quiet", "--no-header", "--no-annotate"]
    return subprocess.run([*command, *quiet], cwd=ROOT, capture_output=True, encoding="utf-8", check=False)


def fault(system: str, python: str) -> str:
    """Empty if each library is pinned, and to a version that has a wheel there."""
    place = ["--python-platform", system, "--python-version", python]
    outcome = resolved(*place, "--only-binary", ":all:", "--constraints", "constraints.txt")
    pins = {line.partition(" ;")[0] for line in (ROOT / "constraints.txt").read_text("utf-8").splitlines()}
    unpinned = sorted(set(outcome.stdout.splitlines()) - pins)
    return outcome.stderr if outcome.returncode else " ".join(f"{pin} is not pinned." for pin in unpinned)


def main(arguments: list[str]) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pythons = [name.removeprefix(_PYTHON) for name in project["classifiers"] if name.startswith(_PYTHON)]
    if arguments == ["--pin"]:
        pinning = resolved("--universal", "--python-version", pythons[0], "--output-file", "constraints.txt")
        if pinning.returncode:
            sys.exit(pinning.stderr)
    faults = []
    for system, python in product(SYSTEMS, pythons):
        faults.append(fault(system, python))
        print(f"{system}, Python {python}: {faults[-1] or 'resolves'}", flush=True)
    sys.exit(any(faults))


if __name__ == "__main__":
    main(sys.argv[1:])
