# SPDX-License-Identifier: GPL-2.0-only
"""A guest's Debian files: a tree that is also the cross compiler's sysroot, and its image."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from . import debian, host
from .arch import Arch

_UNWANTED = [f"--exclude=./usr/share/{name}" for name in ("doc", "info", "locale", "man")]
_COMMON_PYTHON = ("collections", "ctypes", "encodings", "importlib", "json", "re")


@dataclass(frozen=True)
class Root:
    tree: Path
    image: Path


def _make_links_relative(tree: Path) -> None:
    """An absolute link would lead the linker to the host's libraries."""
    for directory, _, names in (*os.walk(tree / "usr/lib"), *os.walk(tree / "usr/lib64")):
        for link in (Path(directory, name) for name in names):
            if link.is_symlink() and (target := os.readlink(link)).startswith(("/lib", "/usr")):
                link.unlink()
                link.symlink_to(os.path.relpath(
                    tree / "usr" / target.removeprefix("/usr").lstrip("/"), directory))


def _configure(tree: Path) -> None:
    """The little that is needed of the packages' installation scripts."""
    (tree / "usr/bin/awk").symlink_to("mawk")
    (tree / "etc/passwd").write_text("root:x:0:0::/root:/bin/bash\n"
                                     "tester:x:1000:1000::/home/tester:/bin/bash\n"
                                     "nobody:x:65534:65534::/:/bin/false\n")
    (tree / "etc/group").write_text("root:x:0:\ntester:x:1000:\nnogroup:x:65534:\n")
    # This machine can compile only for its own version.
    for python in (tree / "usr/lib").glob(f"python3.{sys.version_info.minor}"):
        host.output("/usr/bin/python3", "-m", "compileall", "-q", "-l", "-s", tree, "-p", "/",
                    "--invalidation-mode", "unchecked-hash", python,
                    *(python / name for name in _COMMON_PYTHON))


def _register(debs: list[Path], tree: Path) -> None:
    """Tell dpkg what is there, so that it can check the dependencies of what a test installs."""
    database = tree / "var/lib/dpkg"
    (database / "info").mkdir(parents=True, exist_ok=True)
    (database / "status").write_text("".join(
        f"{host.output('dpkg-deb', '--field', deb)}Status: install ok installed\n\n" for deb in debs))


def get(arch: Arch, extra: tuple[str, ...] = (), release: debian.Release = debian.GUEST) -> Root:
    packages = sorted({*debian.package_list("guest", "libs"), *extra})

    def fill(path: Path) -> None:
        host.progress("FETCH", f"programs and libraries of {release.suites[0]} for {arch.name} guests")
        tree = path / "tree"
        for name in "bin", "sbin", "lib", "lib64":
            (tree / "usr" / name).mkdir(parents=True)
            (tree / name).symlink_to(f"usr/{name}")
        for name in "usr/lib/modules", "usr/local":
            (tree / name).mkdir()
        with debian.download(arch, packages, release, dependencies=True) as debs:
            debian.unpack(debs, tree, *_UNWANTED)
            if "dpkg" in extra:
                _register(debs, tree)
        _make_links_relative(tree)
        _configure(tree)
        # Not compressed: an emulated CPU would have to undo it.
        host.output("mksquashfs", tree, path / "image", "-all-root", "-no-xattrs", "-noI", "-noD",
                    "-no-fragments", "-no-duplicates", "-no-sparse", "-quiet", "-no-progress")

    key = host.digest(" ".join(packages).encode())
    path = host.cached(f"root-{release.suites[0]}-{arch.name}-{key}", fill)
    return Root(path / "tree", path / "image")
