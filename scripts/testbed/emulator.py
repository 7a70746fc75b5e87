# SPDX-License-Identifier: GPL-2.0-only
"""What selftests/qemu/ adds to Debian's QEMU: an x86 PMU, and a plugin that counts instructions."""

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


def _tree() -> str:
    return f"qemu-{host.digest(_PREPARE.read_bytes() + _COMPILER.read_bytes())}"


def _read(directory: Path) -> tuple[dict[str, bytes], str]:
    """Its C files, and a name in the cache for what is made of them."""
    files = {file.name: file.read_bytes() for file in sorted(directory.glob("*.[ch]"))}
    return files, f"{_tree()}-{host.digest(b''.join(files.values()))}"


def get() -> Path:
    files, name = _read(_OURS)
    return host.cached(name, lambda path: _build(_tree(), files, path)) / _PROGRAM


def _build_tracer(path: Path) -> None:
    host.shell('gcc -O2 -Wall -Werror -shared -fPIC -I "$1" $(pkg-config --cflags glib-2.0) "$2" -o "$3"',
               host.cached(_tree(), _prepare) / "source/include/qemu", _OURS / "trace/plugin.c",
               path / "trace.so")


def tracer() -> Path:
    return host.cached(_read(_OURS / "trace")[1], _build_tracer) / "trace.so"
