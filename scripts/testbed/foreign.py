# SPDX-License-Identifier: GPL-2.0-only
"""Programs of Debian's newest release, made to run where the libraries are older."""

import os
from pathlib import Path

from . import debian, host
from .arch import Arch


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def adapt(arch: Arch, package: str, programs: Path, libraries: Path) -> None:
    """Unpack in LIBRARIES those that PACKAGE needs, and have all that is below PROGRAMS use them."""
    needed = debian.dependencies(arch, package, r"lib.*|zlib1g", debian.NEWEST)
    libraries.mkdir()
    with debian.download(arch, needed, debian.NEWEST) as debs:
        debian.unpack(debs, libraries, "--exclude=./usr/share")
    home = libraries / f"usr/lib/{arch.gnu}-linux-gnu"
    loader = next(home.glob("ld-linux-*"))
    for program in filter(_is_program, programs.rglob("*")):
        host.output("patchelf", "--set-interpreter", loader, "--force-rpath", "--set-rpath", home, program)
