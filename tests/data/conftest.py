import pytest

import dprime as dp
from dprime.errors import on_command_line


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, exactly as given."""

    def to_file(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return to_file


@pytest.fixture
def read(write):
    """Reads a file's content, in which " / " may stand for a line end."""
    return lambda text, **options: dp.read(write(text.replace(" / ", "\n")), **options)


@pytest.fixture
def counts(read):
    """The pooled counts of a file's content: noise first, and the answers from sure noise on."""
    return lambda text, **options: read(text, **options).tabulate().counts[0].tolist()


@pytest.fixture
def refusal(read):
    """The message with which a file's content is refused, as the command line words it."""

    def message(text, **options):
        before = on_command_line.set(True)
        try:
            with pytest.raises(dp.InputError) as error:
                read(text, **options)
        finally:
            on_command_line.reset(before)
        return str(error.value)

    return message
