# SPDX-License-Identifier: GPL-2.0-only
"""What each kind of guest is known to lack. Any other skip in a guest fails the run.

A guest is the same on every host, so a new skip there means that a check has stopped running.
The host is whatever the user has, and a test on it may skip for anything that it names.
"""

from collections.abc import Callable
from dataclasses import replace

from .arch import ARM64
from .machine import Machine
from .tap import Case, Verdict


def _lacks_pmu(guest: Machine) -> bool:
    return guest.arch != ARM64 and not guest.pmu


# The reason that a test gives, and the guests of which it is true.
_LACKS: dict[str, Callable[[Machine], bool]] = {
    "needs a PMU": _lacks_pmu,
    **{f"needs a kernel whose own perf passes '{name}'": _lacks_pmu for name in (
        "Number of exit events", "Perf time to TSC", "Use a dummy software event to keep tracking")},
    "needs the built-in PMU driver": lambda guest: "armv8_pmu_driver_init" in guest.append,
    "needs a kernel whose perf has the ABI of 6.1": lambda guest: guest.kernel == "5.10",
    "needs BPF's atomic operations": lambda guest: guest.kernel == "5.10",
    "needs BPF's global functions that take pointers": lambda guest: guest.kernel == "5.10",
    "needs the BPF of Linux 6.1": lambda guest: guest.kernel == "5.10",
    "needs a CPU on which this kernel's BPF can allocate":
        lambda guest: guest.arch != ARM64 and guest.kernel == "latest",
    "needs a kernel whose driver knows Zen 4": lambda guest: guest.kernel in ("5.10", "6.1"),
    "needs counters that user space may read": lambda guest: _lacks_pmu(guest) or guest.kernel == "5.10",
    "needs a libpfm4 that takes the generic name of an Arm PMU": lambda guest: guest.kernel == "latest",
    "needs nohz_full=1": lambda guest: guest.kernel == "5.10",
    "needs the newest perf": lambda guest: guest.kernel != "latest",
    "needs cgroup2 with the pids controller": lambda guest: guest.kernel == "debug",
    "needs a kernel with BTF": lambda guest: guest.kernel == "debug",
    "needs a kernel with BTF that lets perf_event programs call its functions":
        lambda guest: guest.kernel in ("debug", "5.10", "6.1"),
    "needs CONFIG_KALLSYMS_ALL, without which no program can name a variable":
        lambda guest: guest.arch == ARM64 and guest.kernel in ("5.10", "6.1"),
}


def judge(case: Case, machine: Machine | None) -> Case:
    """CASE, or a failure in its place if it should not have been skipped on MACHINE."""
    if case.verdict != Verdict.SKIPPED or not machine:
        return case
    lacks = _LACKS.get(case.detail.strip())
    if lacks and lacks(machine):
        return case
    return replace(case, verdict=Verdict.FAILED,
                   detail=f"unexpected skip: {case.detail}\n"
                   "If this guest cannot have that, say so in scripts/testbed/skips.py.")
