# SPDX-License-Identifier: GPL-2.0-only
"""The command line of scripts/run-tests."""

import argparse
import textwrap
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from . import batch, build, catalog, coverage, emulator, guest, host, kernels, skips
from .arch import ARCHES, HOST, Arch
from .batch import Request, Result
from .catalog import Entry, Place
from .tap import Verdict

Plan = dict[Place, list[Request]]

_DESCRIPTION = """\
Runs selftests, each in the guests that its "guests:" line names.

  scripts/run-tests                                           all that run on the stock kernels
  scripts/run-tests abi                                       one directory
  scripts/run-tests --arch arm64 --kernel debug abi/ring      one test, on one kernel
  scripts/run-tests -v --arch arm64 --kernel 6.12 abi/ring:first_page   one case, with its output
"""


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/run-tests", description=_DESCRIPTION,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    option = parser.add_argument
    option("--arch", action="append", choices=ARCHES, help="only this architecture")
    option("--kernel", action="append", choices=kernels.NAMES, help="only this kernel")
    option("--profile", action="append", help="only this kind of guest, such as icount, or host")
    option("--suite", choices=(*catalog.SUITES, "all"),
           help="default: test, or all when --kernel or a single test is named")
    option("-j", "--jobs", type=int, default=host.JOBS, help="guests at a time; default: one a CPU")
    option("-v", "--verbose", action="store_true", help="show the output of tests that pass, too")
    option("--list", action="store_true", help="say what would run where")
    option("--coverage", action="store_true", help="run on the debug kernels and measure src/")
    option("tests", nargs="*", metavar="TEST[:CASE]")
    args = parser.parse_args()
    if args.jobs < 1:
        parser.error("--jobs takes at least 1")
    if args.coverage:
        args.kernel = ["debug"]
    return args


def _suits(entry: Entry, args: argparse.Namespace, named: bool) -> bool:
    machine = entry.place.machine
    suite = args.suite or ("all" if args.kernel else "test")
    # Naming a test that has no place in "make test" is reason enough to run it.
    if suite not in ("all", entry.suite) and not (named and not args.suite):
        return False
    if args.profile and set(entry.place.profile.split("+")) not in (
            set(profile.split("+")) for profile in args.profile):
        return False
    if not machine:
        return named or not (args.arch or args.kernel)
    # Lockdown, which is why tests go last, hides the counters.
    return (machine.arch.name in (args.arch or ARCHES) and not (args.coverage and entry.test.last)
            and machine.kernel in (args.kernel or kernels.NAMES))


def _plan(args: argparse.Namespace) -> Plan:
    entries = catalog.entries()
    ordinary = {entry.test.name for entry in entries if entry.suite == "test" and entry.place.machine}
    plan: Plan = defaultdict(list)
    for wanted in args.tests or [""]:
        path, _, case = wanted.partition(":")
        name = str(Path("/", path.removeprefix("selftests")).with_suffix("") if path else "").strip("/")
        found = [entry for entry in entries
                 if (not name or f"{entry.test.name}/".startswith(f"{name}/")) and
                 _suits(entry, args, entry.test.name == name and name not in ordinary)]
        if not found:
            raise host.Failure(f"no test matches {wanted!r} with these options; "
                               "scripts/run-tests --suite all --list shows them all")
        for entry in found:
            if (request := Request(entry.test, case)) not in plan[entry.place]:
                plan[entry.place].append(request)
    return plan


class _Report:
    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.lock = threading.Lock()
        self.totals: Counter[Verdict] = Counter()
        self.failures: list[str] = []
        self.skips: Counter[str] = Counter()

    def add(self, place: Place, result: Result) -> None:
        cases = [skips.judge(case, place.machine) for case in result.cases]
        counts = Counter(case.verdict for case in cases)
        with self.lock:
            self.totals += counts
            print(f"{'FAIL' if counts[Verdict.FAILED] else 'ok':4} {str(place):30} {result.name:28}"
                  f"{result.seconds:6.1f} s  " +
                  ", ".join(f"{count} {verdict.value}" for verdict, count in counts.items()))
            if self.verbose:
                print(textwrap.indent(result.log.rstrip(), "    "))
            for case in cases:
                if case.verdict == Verdict.SKIPPED:
                    self.skips[f"{result.name} {case.name}: {case.detail}"] += 1
                elif case.verdict == Verdict.FAILED:
                    self.failures.append(f"{place}: {result.name} {case.name.splitlines()[0]}")
                    print(textwrap.indent(f"FAILED {case.name}\n{case.detail[-20000:]}".rstrip(), "    "))
            print(end="", flush=True)

    def finish(self) -> None:
        for skip, count in sorted(self.skips.items()):
            print(f"skipped ({count}x) {skip}")
        for failure in self.failures:
            print(f"FAILED {failure}")
        print(", ".join(f"{self.totals[verdict]} {verdict.value}" for verdict in Verdict))


def _in_parallel(jobs: int, tasks: Iterable[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for task in as_completed([pool.submit(task) for task in tasks]):
                task.result()
        except BaseException:
            guest.stop_all.set()
            pool.shutdown(cancel_futures=True)
            raise


def _prepare(plan: Plan, args: argparse.Namespace) -> None:
    programs: dict[Arch, set[Path]] = defaultdict(set)
    for place, requests in plan.items():
        programs[place.machine.arch if place.machine else HOST] |= {
            request.test.program for request in requests if request.test.program}
    needed = dict.fromkeys((place.machine.arch, place.machine.kernel) for place in plan if place.machine)
    _in_parallel(min(args.jobs, 2), [
        *([emulator.get] if any(place.machine and place.machine.pmu for place in plan) else []),
        *(partial(build.programs, arch, sorted(tests)) for arch, tests in programs.items()),
        *(partial(lambda *which: build.modules(kernels.get(*which), args.coverage), *which)
          for which in needed)])


def _run(plan: Plan, args: argparse.Namespace, report: _Report) -> None:
    def in_guest(place: Place) -> None:
        assert place.machine
        counters = coverage.new_directory(place.machine) if args.coverage else None
        for result in batch.in_guest(place.machine, plan[place], counters):
            report.add(place, result)

    def on_host(place: Place, request: Request) -> None:
        report.add(place, batch.on_host(request))

    # The longest first, so that the last to finish is a short one.
    guests = sorted((place for place in plan if place.machine), key=lambda place: -len(plan[place]))
    _in_parallel(args.jobs, [
        *(partial(on_host, place, request) for place in plan if not place.machine
          for request in plan[place]),
        *(partial(in_guest, place) for place in guests)])


def main() -> int:
    args = _parse()
    plan = _plan(args)
    if args.list:
        for place, requests in sorted(plan.items(), key=lambda item: str(item[0])):
            print(f"{place}: {' '.join(request.test.name for request in requests)}")
        return 0
    report = _Report(args.verbose)
    _prepare(plan, args)
    if args.coverage:
        coverage.reset()
    _run(plan, args, report)
    if args.coverage:
        coverage.report()
    report.finish()
    return 1 if report.failures else 0
