# SPDX-License-Identifier: GPL-2.0-only
"""Line coverage of src/, from the gcov counters that debug guests leave behind."""

import json
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from . import host
from .arch import ARCHES
from .machine import Machine

_OUT = host.BUILD / "coverage"
_COUNTERS = _OUT / "counters"

Lines = dict[str, Counter[int]]


def reset() -> None:
    shutil.rmtree(_OUT, ignore_errors=True)


def new_directory(machine: Machine) -> Path:
    parent = _COUNTERS / machine.arch.name
    parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=parent))


def _add_guest(lines: Lines, directory: Path, gcov: str) -> None:
    counters = list(directory.glob("*.gcda"))
    for path in counters:
        # Each is named by the path at which its object was built.
        built = Path("/", path.name.replace("%", "/"))
        path.with_suffix(".gcno").symlink_to(built.with_suffix(".gcno"))
    if not counters:
        return
    for document in host.output(gcov, "--json-format", "--stdout", *counters).splitlines():
        for file in json.loads(document)["files"]:
            source = Path(file["file"]).resolve()
            if source.is_relative_to(host.TOP / "src"):
                for line in file["lines"]:
                    lines[str(source.relative_to(host.TOP))][line["line_number"]] += line["count"]


def _annotate(name: str, counts: Counter[int]) -> None:
    path = _OUT / f"{name}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(
        f"{(counts[number] or '#####') if number in counts else '':>10} {number:5} {text}\n"
        for number, text in enumerate((host.TOP / name).read_text().splitlines(), 1)))


def report() -> None:
    """A line counts if any architecture compiles it, and is covered if any guest ran it."""
    lines: Lines = defaultdict(Counter)
    for arch in ARCHES.values():
        for directory in (_COUNTERS / arch.name).glob("*"):
            _add_guest(lines, directory, f"{arch.cross_compile}gcov")
    if not lines:
        raise host.Failure("no guest left any counters")
    rows = [(name, len(+counts), len(counts)) for name, counts in sorted(lines.items())]
    for name, run, total in [*rows, ("total", sum(r[1] for r in rows), sum(r[2] for r in rows))]:
        print(f"{100 * run / total:6.1f}% {run:5}/{total:<5} {name}")
    for name, counts in lines.items():
        _annotate(name, counts)
    print(f"Annotated sources are in {_OUT.relative_to(host.TOP)}/src; ##### marks what never ran.")
