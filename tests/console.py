"""Pressing Ctrl-C in a process that a test has started."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

# Windows sends Ctrl-C to all that share a console. So the process gets its own, which this one joins.
_PRESSING = """
import ctypes, sys
system = ctypes.windll.kernel32
system.FreeConsole()
assert system.AttachConsole(int(sys.argv[1]))
system.SetConsoleCtrlHandler(None, True)
assert system.GenerateConsoleCtrlEvent(0, 0)
"""


@contextmanager
def interruptible(*arguments, **environment):
    """Python with these arguments, and with both its outputs in one pipe."""
    if sys.platform == "win32":
        start = {"creationflags": subprocess.CREATE_NO_WINDOW}
    else:  # a background job ignores the signal
        start = {"preexec_fn": partial(signal.signal, signal.SIGINT, signal.SIG_DFL)}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env=os.environ | environment, **output, **start) as process:
        try:
            yield process
        finally:
            process.kill()


def press_ctrl_c(process):
    if sys.platform == "win32":
        subprocess.run([sys.executable, "-c", _PRESSING, str(process.pid)], check=True)
    else:
        process.send_signal(signal.SIGINT)
