# SPDX-License-Identifier: GPL-2.0-only
"""The command line of scripts/vm."""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import BinaryIO

from . import build, emulator, guest, host, kernels
from .arch import ARCHES, ARM64, HOST, X86_64
from .machine import PMUS, Machine

_DESCRIPTION = """\
Builds what is stale, boots a guest, loads the module and runs COMMAND as root, or a shell.

  scripts/vm -- pmutap stat -- xz -k -c /usr/bin/perf
  scripts/vm --arch x86_64 --share . -- pmutap record -g -- sqlite3 :memory: 'select 1'
"""
_EPILOG = f"""\
The exit status is the command's, or
  {host.EXIT_SETUP}  something could not be fetched or built
  {guest.EXIT_UNWELL}  the kernel warned, crashed or leaked, or the module would not load or unload
  {guest.EXIT_DIED}  the guest died
  {guest.EXIT_TIMEOUT}  time ran out
"""


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/vm", "%(prog)s [OPTION...] [-- COMMAND...]", _DESCRIPTION, _EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)
    option = parser.add_argument
    option("--arch", choices=ARCHES, default="arm64", help="default: arm64")
    option("--kernel", choices=kernels.NAMES, default="6.12", help="default: 6.12")
    option("--cpus", type=int, default=2, metavar="N", help="1 to 16; default: 2")
    option("--icount", action="store_true", help="one guest nanosecond is one instruction")
    option("--share", type=Path, metavar="DIR", help="the command's working directory, writable")
    option("--no-load", action="store_true", help="do not load the module")
    option("--append", action="append", default=[], metavar="TEXT",
           help="add to the kernel's command line")
    option("--vhe", action="store_true",
           help="arm64: boot at EL2, with pointer authentication and 64-bit counters")
    option("--pmu", choices=PMUS, default="",
           help="x86_64: emulate that vendor's performance counters; the NMI watchdog is on")
    option("--cpu", default="", metavar="MODEL", help="QEMU's CPU model, such as Nehalem or EPYC")
    option("--memory", type=int, default=2048, metavar="MB", help="default: 2048")
    option("--package", action="append", default=[], metavar="NAME",
           help="unpack another Debian package into the guest")
    option("--kvm", action="store_true", help="use the host's CPU instead of emulating one")
    option("--trace", default="", metavar="FILE",
           help="count the kernel's instructions into FILE, for selftests/bench/where")
    option("--timeout", type=float, metavar="SECONDS",
           help="0 for none; default: 900, or none on a terminal")
    option("--console", action="store_true", help="copy the kernel's console to standard error")
    option("command", nargs="*", help=argparse.SUPPRESS)
    args = parser.parse_args()

    if not 1 <= args.cpus <= 16:
        parser.error("--cpus takes 1 to 16")
    if args.memory < 256:
        parser.error("--memory takes at least 256")
    if args.share and not args.share.is_dir():
        parser.error(f"--share: {args.share} is not a directory")
    if args.vhe and args.arch != ARM64.name:
        parser.error("--vhe needs --arch arm64")
    if args.pmu and (args.arch != X86_64.name or args.kvm or args.cpu):
        parser.error("--pmu needs --arch x86_64, and neither --kvm nor --cpu")
    if args.kvm and (args.icount or args.trace or args.arch != HOST.name):
        parser.error(f"--kvm needs --arch {HOST.name} on this host, and no --icount or --trace")
    return args


class _Follower:
    """Copies what QEMU has appended to a file."""

    def __init__(self, path: Path, to: BinaryIO) -> None:
        path.touch()
        self.file = open(path, "rb")
        self.to = to

    def copy(self) -> None:
        self.to.write(self.file.read())
        self.to.flush()


def _run(vm: guest.Guest, timeout: float, show_console: bool) -> guest.Outcome:
    streams = {"stdout": sys.stdout, "stderr": sys.stderr}
    if show_console:
        streams["console"] = sys.stderr
    followers = [_Follower(vm.directory / name, to.buffer) for name, to in streams.items()]
    deadline = time.monotonic() + timeout

    def keep_going() -> bool:
        for follower in followers:
            follower.copy()
        return not timeout or time.monotonic() < deadline

    outcome = vm.run(keep_going)
    keep_going()
    return outcome


def main() -> int:
    args = _parse()
    machine = Machine(ARCHES[args.arch], args.kernel, args.cpus, args.memory, args.icount, args.vhe,
                      args.kvm, args.cpu, " ".join(args.append), not args.no_load, args.pmu,
                      trace=args.trace)
    terminal = os.isatty(0) and os.isatty(1) and os.tcgetpgrp(0) == os.getpgrp()
    # Even the end of an empty input would reach the guest at a time that depends on the host.
    has_input = not os.isatty(0) and not os.path.samestat(os.fstat(0), os.stat(os.devnull))
    job = guest.Job(args.command or ["bash"], args.share and args.share.resolve(),
                    tuple(args.package), stdin=has_input, terminal=terminal)
    timeout = args.timeout if args.timeout is not None else 0 if terminal else 900

    kernel = kernels.get(machine.arch, machine.kernel)
    if machine.pmu:
        emulator.get()
    build.programs(machine.arch)
    build.modules(kernel)
    with guest.create(machine, job) as vm:
        outcome = _run(vm, timeout, args.console)
        if outcome.problem:
            console = "" if args.console else vm.read("console")
            print(f"{console}vm: {outcome.problem}", file=sys.stderr)
    return outcome.status
