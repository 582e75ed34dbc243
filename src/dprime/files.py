"""Writing a file so that it is either whole or untouched."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dprime.errors import InputError


def check_destination(path: Path, extensions: Collection[str]) -> None:
    """Refuses what could not be written, so that a command can stop before its work."""
    if path.suffix.lower() not in extensions:
        found = (
            f'"{path.suffix}" is not a format that can be written' if path.suffix else "it has no extension"
        )
        raise InputError(f'Cannot write "{path}": {found}. End the name in one of {", ".join(extensions)}.')
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(f'Cannot write "{path}": there is no folder "{path.parent}". Create it first.')
    if target.exists() and not target.is_file():
        raise InputError(f'Cannot write "{path}": it is a folder or a device. Choose another name.')
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f'Cannot write "{path}": it or its folder is read-only. Choose another place.')
    if os.name == "nt":
        _check_on_windows(path, target)


def _check_on_windows(path: Path, target: Path) -> None:
    if signs := sorted(set(path.name) & set('<>:"|?*')):
        raise InputError(f'Cannot write "{path}": on Windows, a name cannot hold {" or ".join(signs)}.')
    try:
        with suppress(FileNotFoundError):
            target.open("r+b").close()
    except PermissionError:
        raise InputError(
            f'Cannot write "{path}": it seems to be open in another program, such as Excel. Close it there, '
            "or choose another name."
        ) from None


def same_file(first: str | Path, second: str | Path) -> bool:
    """Through links and, where the disk ignores it, letter case. Any text may be asked about."""
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return False


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft to write, which takes the file's place only once it is complete."""
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.with_name(f".dprime-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
