"""Writing a command so that it can be pasted into a shell.

Nearly every word is left bare or put in double quotes, which all shells read alike. So a command that was
printed on one system also runs on another. Only a word with a character that is special even within double
quotes is written differently for each shell.
"""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from functools import cache

# PowerShell splits a word such as -a.b, and in a list it may rewrite a number such as 01 or 0.50.
_LISTED = r"(0|-?[1-9]\d{0,8}|[A-Za-z][\w.=-]*)"
_BARE = re.compile(rf"--?[a-z][a-z-]*|-|(-\d|[\w./+])[\w./:=+-]*|{_LISTED}(,{_LISTED})+", re.ASCII)


def _for_posix(word: str) -> str:
    return shlex.quote(word) if re.search(r'["$`]|\\(\\|\n|\Z)|!(?![= ])', word) else f'"{word}"'


def _for_a_windows_program(word: str) -> str:
    """As the C library splits a command line. A doubled quote, unlike \\", leaves a shell in the quotes."""
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def _for_cmd(word: str) -> str:
    """A quote after its first % spoils a %VARIABLE%. A line break would begin a command, so it is a space."""
    parts = re.split(r"%(?=[\w=].*[%:])", re.sub(r"[\r\n]", " ", word))
    return "%".join(part and _for_a_windows_program(part) for part in parts) or '""'


def _for_powershell(word: str) -> str:
    """It takes typographic quotes for plain ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" if re.search('["$`“”„]', word) else f'"{word}"'


def _for_windows_powershell(word: str) -> str:
    """The version that comes with Windows hands a word on without escaping it."""
    return _for_powershell(_for_a_windows_program(word) if re.search(r'"|\\\Z|\A\Z', word) else word)


POSIX, CMD = "a Unix shell", "cmd.exe"
POWERSHELL, WINDOWS_POWERSHELL = "PowerShell 7", "Windows PowerShell"
_QUOTING: dict[str, Callable[[str], str]] = {
    POSIX: _for_posix,
    CMD: _for_cmd,
    POWERSHELL: _for_powershell,
    WINDOWS_POWERSHELL: _for_windows_powershell,
}


def spellings(words: Sequence[str]) -> dict[str, str]:
    """The command, by shell."""
    return {
        shell: " ".join(word if _BARE.fullmatch(word) else quote(word) for word in words)
        for shell, quote in _QUOTING.items()
    }


@cache
def users_shell() -> str:
    """The one from which this process was started, or else the system's own."""
    import shellingham

    try:
        program, _ = shellingham.detect_shell()
    except shellingham.ShellDetectionFailure:
        return CMD if os.name == "nt" else POSIX
    return {"cmd": CMD, "pwsh": POWERSHELL, "powershell": WINDOWS_POWERSHELL}.get(program, POSIX)


def command_line(words: Sequence[str]) -> str:
    """The words, quoted for the user's shell."""
    lines = spellings(words)
    return lines[POSIX if len(set(lines.values())) == 1 else users_shell()]
