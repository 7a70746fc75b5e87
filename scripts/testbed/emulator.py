# SPDX-License-Identifier: GPL-2.0-only
"""The QEMU that has an x86 PMU: Debian's source, with selftests/qemu/ added."""

import shutil
from pathlib import Path

from . import debian, host

_PROGRAM = "qemu-system-x86_64"
_PREPARE = host.TOP / "scripts/prepare-qemu"
_COMPILER = host.TOP / "scripts/qemu-cc"
_OURS = host.TOP / "selftests/qemu"


def _prepare(path: Path) -> None:
    host.progress("FETCH", "QEMU's source")
    debian.unpack_source("qemu", path / "source")
    host.progress("QEMU", "with an x86 PMU: built once, in about three minutes on two cores")
    host.output(_PREPARE, path)


def _build(name: str, files: dict[str, bytes], path: Path) -> None:
    """Every version of our files is built in the one tree NAME, so that the rest compiles once."""
    tree = host.cached(name, _prepare)
    with host.locked(tree):
        for file, text in files.items():
            (tree / "source/target/i386/pmutap" / file).write_bytes(text)
        host.progress("QEMU", str(_OURS.relative_to(host.TOP)))
        host.output("ninja", "-C", tree / "build", f"-j{host.JOBS}", _PROGRAM)
        shutil.copy(tree / "build" / _PROGRAM, path)


def get() -> Path:
    tree = f"qemu-{host.digest(_PREPARE.read_bytes() + _COMPILER.read_bytes())}"
    files = {file.name: file.read_bytes() for file in sorted(_OURS.glob("*.[ch]"))}
    key = host.digest(b"".join(files.values()))
    return host.cached(f"{tree}-{key}", lambda path: _build(tree, files, path)) / _PROGRAM
