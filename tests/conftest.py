import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from dprime import shells
from dprime.cli.app import main
from tests.needs import missing

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which the project does not ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        missing("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def in_a_posix_shell(monkeypatch):
    """Whichever shell runs the tests, they split printed commands with shlex."""
    monkeypatch.setattr(shells, "users_shell", lambda: shells.POSIX)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
