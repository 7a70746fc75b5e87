# SPDX-License-Identifier: GPL-2.0-only
"""The machine we run on: its paths, its commands and the cache outside the checkout."""

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmutap"
JOBS = len(os.sched_getaffinity(0))
EXIT_SETUP = 120

# A make that called us must not pass its ARCH or its job server on to the ones we call.
_INHERITED = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "ARCH", "CROSS_COMPILE", "LIBRARY_PATH"}
ENV = {name: value for name, value in os.environ.items() if name not in _INHERITED}


class Failure(Exception):
    """Something that the user has to put right; the message says what."""

    def __init__(self, message: str, said: str = "") -> None:
        """SAID is the output of the command that failed, if one did."""
        super().__init__(f"{message}:\n{said[-8000:]}" if said else message)
        self.said = said


def progress(verb: str, what: str) -> None:
    print(f"  {verb:7} {what}", file=sys.stderr, flush=True)


def output(*command: str | Path, cwd: Path | None = None) -> str:
    """Run a command, and show what it said only if it fails."""
    done = subprocess.run(command, cwd=cwd, env=ENV, input=b"", capture_output=True)
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))} failed",
                      (done.stdout + done.stderr).decode(errors="replace").rstrip())
    return done.stdout.decode(errors="replace")


def shell(script: str, *arguments: str | Path) -> str:
    return output("bash", "-euo", "pipefail", "-c", script, "bash", *arguments)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads, runs and checkouts away from PATH."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress("WAIT", f"for another job that is making {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's directory NAME, which FILL makes once and nobody changes afterwards."""
    path = CACHE / name
    done = path / ".done"
    if not done.exists():
        with locked(path):
            if not done.exists():
                shutil.rmtree(path, ignore_errors=True)
                path.mkdir()
                fill(path)
                done.touch()
    return path


def run_main(main: Callable[[], int]) -> None:
    # Unwinding, unlike dying, stops the guests that we started.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(EXIT_SETUP)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
