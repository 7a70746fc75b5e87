# SPDX-License-Identifier: GPL-2.0-only
"""Which tests there are, and which guests each asks for in its "guests:" lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from . import host, kernels
from .arch import ARCHES, ARM64, X86_64, Arch
from .machine import Machine

SUITES = ("test", "debug", "extra")
# Debian's ordinary kernels. What runs on one runs on all of them in "make test-all".
_PLAIN = ("5.10", "6.1", "6.12", "latest")
_SELFTESTS = host.TOP / "selftests"
_GUESTS = re.compile(r"^(?://|#) guests: (.*)", re.M)
_LOOKS_LIKE_A_TEST = re.compile(r"^(TEST_HARNESS_MAIN|tap_main |class .*\(.*TestCase\):\n\s+def test)", re.M)

_FEATURES = {"smp", "smp4", "icount", "noload", "unclaimed", "vhe", "pseudo-nmi", "intel", "amd",
             "nohz", "late", "pmu-intel", "pmu-amd", "nowatchdog", "numa"}
_ONLY_ON = {"unclaimed": ARM64, "vhe": ARM64, "pseudo-nmi": ARM64, "intel": X86_64, "amd": X86_64,
            "pmu-intel": X86_64, "pmu-amd": X86_64, "nowatchdog": X86_64}
_CPU = {"intel": "Nehalem", "amd": "EPYC"}
_APPEND = {"unclaimed": "initcall_blacklist=armv8_pmu_driver_init",
           "pseudo-nmi": "irqchip.gicv3_pseudo_nmi=1", "nohz": "nohz_full=1",
           "late": "maxcpus=1", "nowatchdog": "nmi_watchdog=0"}


@dataclass(frozen=True)
class Test:
    source: Path
    name: str
    last: bool = False
    timeout: int = 300

    @property
    def program(self) -> Path | None:
        """Where it is built, below build/ARCH; a script is not."""
        return Path("selftests", self.name) if self.source.suffix in (".c", ".cc") else None


@dataclass(frozen=True)
class Place:
    """A guest, or with no machine the host."""

    profile: str
    machine: Machine | None

    def __str__(self) -> str:
        machine = self.machine
        return f"{machine.arch.name} {machine.kernel} {self.profile}" if machine else "host"


@dataclass(frozen=True)
class Entry:
    test: Test
    place: Place
    suite: str


def _place(features: set[str], arch: Arch, kernel: str) -> Place | None:
    if any(_ONLY_ON.get(feature, arch) != arch for feature in features):
        return None
    if not kernels.exists(arch, kernel) or ("pseudo-nmi" in features and kernel != "debug"):
        return None
    cpus = 4 if "smp4" in features else 1 if features & {"icount", "smp"} == {"icount"} else 2
    if "icount" not in features and len(features) > 1:
        features = features - {"smp"}
    names = sorted(features)
    return Place("+".join(names), Machine(
        arch, kernel, cpus, icount="icount" in features, vhe="vhe" in features,
        cpu="".join(_CPU.get(name, "") for name in names), load="noload" not in features,
        nodes=2 if "numa" in features else 1,
        append=" ".join(_APPEND[name] for name in names if name in _APPEND),
        pmu="".join(name.removeprefix("pmu-") for name in names if name.startswith("pmu-"))))


def _suite(asked: str, place: Place) -> str:
    """The quick suite is spared whatever needs another kernel or emulator than Debian's usual ones.

    Each debug kernel takes a quarter of an hour to build, so the next suite has only one.
    """
    assert place.machine
    if (place.machine.arch, place.machine.kernel) == (ARM64, "debug"):
        return "extra"
    usual = place.machine.kernel in ("6.1", "6.12") and not place.machine.pmu
    return "debug" if asked == "test" and not usual else asked


def _entries(test: Test, line: str) -> Iterator[Entry]:
    words = line.split()
    known = {"arch": tuple(ARCHES), "kernel": kernels.NAMES, "suite": SUITES}
    chosen: dict[str, tuple[str, ...]] = dict(known)
    for key, _, value in (word.partition("=") for word in words if "=" in word or word == "last"):
        if key == "last":
            test = replace(test, last=True)
        elif key == "timeout" and value.isdigit():
            test = replace(test, timeout=int(value))
        elif set(value.split(",")) <= set(known.get(key, ())):
            chosen[key] = tuple(value.split(","))
        else:
            raise ValueError(f"{key}={value} means nothing")

    further = _PLAIN if set(chosen["kernel"]) & set(_PLAIN) else ()
    for profile in (word for word in words if "=" not in word and word != "last"):
        if profile == "host":
            yield Entry(test, Place(profile, None), chosen["suite"][0])
            continue
        features = set(profile.split("+"))
        if not features <= _FEATURES:
            raise ValueError(f"{profile} is neither host nor made of {', '.join(sorted(_FEATURES))}")
        for arch in chosen["arch"]:
            for kernel in dict.fromkeys((*chosen["kernel"], *further)):
                if place := _place(features, ARCHES[arch], kernel):
                    asked = chosen["suite"][0] if kernel in chosen["kernel"] else "extra"
                    yield Entry(test, place, _suite(asked, place))


def _read(source: Path) -> list[Entry]:
    text = source.read_text(errors="replace")
    relative = source.relative_to(_SELFTESTS)
    test = Test(source, "/".join(relative.with_suffix("").parts[:2]))
    lines = _GUESTS.findall(text)
    if only := re.search(r"^// arch: (\S+)", text, re.M):
        lines = [f"{line} arch={only[1]}" for line in lines]
    try:
        entries = [entry for line in lines for entry in _entries(test, line)]
        if not entries and (lines or _LOOKS_LIKE_A_TEST.search(text)):
            raise ValueError('this test would run nowhere; it needs a line such as "guests: smp"')
    except ValueError as error:
        raise host.Failure(f"selftests/{relative}: {error} (see Documentation/testing.md)") from None
    # Where two lines give a test one place, the suite that runs more often has it.
    entries.sort(key=lambda entry: -SUITES.index(entry.suite))
    return list({entry.place: entry for entry in entries}.values())


def entries() -> list[Entry]:
    sources = (path for path in sorted(_SELFTESTS.glob("*/**/*")) if path.is_file() and
               path.suffix in ("", ".c", ".cc", ".sh", ".py") and path.parent != _SELFTESTS / "lib")
    return list(dict.fromkeys(entry for source in sources for entry in _read(source)))
