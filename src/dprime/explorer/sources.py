"""Where the data lie: in what the explorer was started with, or in uploads, for the length of one request."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from weakref import WeakSet

from dprime.data.counting.options import Options
from dprime.data.counting.reading import as_data, read
from dprime.data.dataset import Data
from dprime.errors import InputError, listing

_DEEPEST = 12  # folders within an uploaded folder

_folders: WeakSet[TemporaryDirectory[str]] = WeakSet()


@dataclass(frozen=True, eq=False)
class DataSource:
    content: Any  # a list of paths, a data frame, or `Data`, which has been read once and for all
    folder: Path = field(default_factory=Path.cwd)  # where the paths start

    @property
    def name(self) -> str:
        if isinstance(self.content, list):
            return listing([path.resolve().name for path in self.located()], 3)
        return "Your data"

    @property
    def is_read(self) -> bool:
        return isinstance(self.content, Data)

    def located(self) -> Any:
        if not isinstance(self.content, list):
            return self.content
        return [self.folder / Path(path).expanduser() for path in self.content]

    def read(self, options: Options, categories: Sequence[str] | None = None) -> Data:
        if not self.is_read:
            return read(self.located(), categories=categories, **options.given())
        return self.content if categories is None else as_data(self.content, categories)

    def without_folder(self, message: str) -> str:
        return re.sub(rf"{re.escape(str(self.folder / '_')[:-1])}(?=\S)", "", message)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with (temporary := TemporaryDirectory(prefix="dprime-", ignore_cleanup_errors=True)) as folder:
        _folders.add(temporary)
        yield Path(folder).resolve()


def discard_uploads() -> None:
    """For a process that ends while it works."""
    for folder in list(_folders):
        folder.cleanup()


def harmless(name: str) -> str:
    """One part of a path, without dots that lead elsewhere or wildcards, and short enough for any system."""
    plain = re.sub(r"[^\w .,+()#&=-]", "_", name).encode()[-200:].decode(errors="ignore")
    return plain.lstrip(". -").rstrip(". ") or "upload"


@contextmanager
def stored(uploads: Sequence[tuple[str, BinaryIO]]) -> Iterator[DataSource]:
    """Uploads as temporary files. They keep their names and folders, which can name participants."""
    with temporary_folder() as folder:
        outermost = []
        for name, content in uploads:
            parts = [harmless(part) for part in name.split("/")[-_DEEPEST:]]
            path = folder.joinpath(*parts)
            if path.exists() or any(map(Path.is_file, path.parents)):
                raise InputError(f'Two of the files are called "{"/".join(parts)}". Rename one.')
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
            outermost.append(parts[0])
        yield DataSource(list(dict.fromkeys(outermost)), folder)
