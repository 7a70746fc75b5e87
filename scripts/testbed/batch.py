# SPDX-License-Identifier: GPL-2.0-only
"""Runs a list of tests in one place: on the host, or in as few boots of a guest as it can."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import build, console, guest, host, tap
from .arch import HOST
from .catalog import Test
from .machine import Machine

# scripts/guest/run-tests writes these around each test, to its output and to the console.
_BEGIN = re.compile(r"@@ test begins.*\n")
_END = re.compile(r"\n@@ test ends with (\d+)")
_BOOT_OR_SHUTDOWN_SECONDS = 300


@dataclass(frozen=True)
class Result:
    name: str
    cases: list[tap.Case]
    log: str = ""
    seconds: float = 0


@dataclass(frozen=True)
class Request:
    test: Test
    case: str = ""

    def command(self, source: Path, programs: Path) -> list[str]:
        script = source / self.test.source.relative_to(host.TOP)
        if self.test.program:
            words = [programs / self.test.program]
        elif script.suffix == ".py":
            words = [Path("/usr/bin/python3"), source / "selftests/lib/tap_unittest.py", script]
        else:
            words = [script]
        return [*map(str, words), *(("-t", self.case) if self.case else ())]


def on_host(request: Request) -> Result:
    programs = build.programs_directory(HOST)
    env = {**host.ENV, "PMUTAP_SRC": str(host.TOP), "PMUTAP_BUILD": str(programs),
           "PMUTAP": str(programs / "bin/pmutap"), "PYTHONDONTWRITEBYTECODE": "1",
           "DEBUGINFOD_URLS": "", "PATH": f"{programs}/bin:{host.ENV['PATH']}:{programs}/helpers"}
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="pmutap-test-") as cwd, tempfile.TemporaryFile() as out:
        os.chmod(cwd, 0o755)
        try:
            test = subprocess.Popen(request.command(host.TOP, programs), cwd=cwd, env=env, stdout=out,
                                    stderr=out, stdin=subprocess.DEVNULL, start_new_session=True)
        except OSError as error:
            return Result(request.test.name, [tap.failure(str(error))])
        while (test.poll() is None and not guest.stop_all.wait(0.05) and
               time.monotonic() < start + request.test.timeout):
            pass
        status = test.returncode
        with contextlib.suppress(ProcessLookupError):
            os.killpg(test.pid, signal.SIGKILL)
        test.wait()
        out.seek(0)
        log = out.read().decode(errors="replace")
    cases = tap.parse(log, status)
    if status is None:
        cases.append(tap.failure(f"not finished after {request.test.timeout} s", log))
    return Result(request.test.name, cases, log, time.monotonic() - start)


class _Clock:
    """Times each test by the host's clock, and gives each its own limit."""

    def __init__(self, vm: guest.Guest, requests: list[Request], slowness: int) -> None:
        self.vm = vm
        self.limits = [slowness * seconds for seconds in (
            _BOOT_OR_SHUTDOWN_SECONDS, *(request.test.timeout for request in requests),
            _BOOT_OR_SHUTDOWN_SECONDS)]
        self.starts = [time.monotonic()]

    def keep_going(self) -> bool:
        now = time.monotonic()
        self.starts += [now] * (len(_BEGIN.findall(self.vm.read("console"))) + 1 - len(self.starts))
        return now < self.starts[-1] + self.limits[len(self.starts) - 1]

    def seconds(self, index: int) -> float:
        times = self.starts[index + 1:index + 3]
        return (times[1] if times[1:] else time.monotonic()) - times[0] if times else 0


def _boot(machine: Machine, requests: list[Request], coverage: Path | None) -> Iterator[Result]:
    """A result for each test that began, and one for a problem that is no test's."""
    commands = [shlex.join(request.command(Path("/src"), Path("/usr/local"))) for request in requests]
    job = guest.Job(["/src/scripts/guest/run-tests", *commands], coverage=coverage)
    with guest.create(machine, job) as vm:
        clock = _Clock(vm, requests, 3 if machine.kernel == "debug" else 1)
        outcome = vm.run(clock.keep_going)
        logs = _BEGIN.split(vm.read("stdout"))[1:]
        boot, *consoles = _BEGIN.split(vm.read("console"))
        stray = vm.read("stderr")
        ending = "out of time" if vm.timed_out else "the guest died"

    explained = False
    for index, (request, messages) in enumerate(zip(requests, consoles)):
        log = logs[index] if index < len(logs) else ""
        end = _END.search(log)
        cases = tap.parse(log[:end.start()], int(end[1])) if end else tap.parse(log, None)
        if problem := console.complaint(messages) or (not end and ending):
            cases.append(tap.failure(problem, f"{log[-3000:]}\n{messages}"))
            explained = True
        yield Result(request.test.name, cases, log[:end.start()] if end else log, clock.seconds(index))
    if not explained and (outcome.status or not consoles):
        yield Result("", [tap.failure(outcome.problem or f"exit status {outcome.status}",
                                      "".join([boot, *consoles[len(requests):], stray]))])


def in_guest(machine: Machine, requests: list[Request], coverage: Path | None) -> Iterator[Result]:
    """Tests that a guest did not reach, because one killed or spoilt it, get a new one."""
    waiting = sorted(requests, key=lambda request: request.test.last)
    while waiting and not guest.stop_all.is_set():
        spoilers = sum(request.test.last for request in waiting)
        results = list(_boot(machine, waiting[:len(waiting) - max(spoilers - 1, 0)], coverage))
        yield from results
        begun = sum(bool(result.name) for result in results)
        if not begun:
            return
        waiting = waiting[begun:]
