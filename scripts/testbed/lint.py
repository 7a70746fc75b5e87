# SPDX-License-Identifier: GPL-2.0-only
"""The command line of scripts/lint."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import build, catalog, host, kernels, layers, source
from .arch import ARCHES, Arch

_DESCRIPTION = """\
Runs checkpatch on C, shellcheck on shell, mypy on Python, looks for SPDX lines,
and holds the #include lines against the tables in Documentation/architecture.md.
With no FILE it checks the whole tree, and runs sparse on the module.
"""
_NO_LICENCE_LINE = re.compile(r"COPYING|LICENSES/.*|.*\.(md|svg|png|json)|(.*/)?\.\w+|.*/data/.*")


def _tool(*command: str | Path) -> None:
    host.output(*command, cwd=host.TOP)


def _head(name: str) -> str:
    with open(host.TOP / name, errors="replace") as file:
        return file.read(400)


def _licences(files: list[str]) -> None:
    bare = [name for name in files if not _NO_LICENCE_LINE.fullmatch(name) and
            "SPDX-License-Identifier: " not in _head(name)]
    if bare:
        raise host.Failure(f"no SPDX line in {' '.join(bare)}")


def _checkpatch(files: list[str]) -> None:
    """It takes minutes for the tree, so a file that has passed is not checked again until it changes."""
    script = source.tools() / "scripts/checkpatch.pl"
    rules = script.read_bytes() + (host.TOP / ".checkpatch.conf").read_bytes()
    passed = host.BUILD / "checkpatch"
    stamps = {name: passed / host.digest(rules + name.encode() + (host.TOP / name).read_bytes())
              for name in files}
    if changed := [name for name in files if not stamps[name].exists()]:
        _tool("perl", script, "--file", *changed)
        passed.mkdir(parents=True, exist_ok=True)
        for name in changed:
            stamps[name].touch()


def _sparse(arch: Arch) -> None:
    build.modules(kernels.get(arch, "6.1"), goal="sparse")


def _checks(files: list[str], sparse: bool) -> Iterator[Callable[[], object]]:
    c = [name for name in files if name.endswith((".c", ".h"))]
    shell = [name for name in files if name.endswith((".sh", ".bash")) or
             re.match(r"#!.*sh\b", _head(name))]
    python = [name for name in files if not name.startswith("selftests/") and
              (name.endswith(".py") or re.match(r"#!.*python", _head(name)))]
    if sparse:
        yield from (partial(_sparse, arch) for arch in ARCHES.values())
    if python:
        yield partial(_tool, "mypy", "--strict", "--scripts-are-modules", "--cache-dir",
                      host.BUILD / "mypy", *python)
    if shell:
        yield partial(_tool, "shellcheck", "--format=gcc", *shell)
    for first in range(0, len(c), 16):
        yield partial(_checkpatch, c[first:first + 16])
    yield partial(_licences, files)
    yield catalog.entries
    yield layers.check


def _passes(check: Callable[[], object]) -> bool:
    try:
        check()
    except host.Failure as failure:
        print(failure.said or failure, file=sys.stderr)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser("scripts/lint", description=_DESCRIPTION)
    parser.add_argument("--sparse", action="store_true", help="run sparse although files are named")
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="a file or a directory")
    args = parser.parse_args()
    for path in args.paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    listed = host.output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
                         *(path.resolve() for path in args.paths), cwd=host.TOP)
    files = sorted({name for name in listed.split("\0") if (host.TOP / name).is_file()})

    host.progress("LINT", f"{len(files)} files")
    with ThreadPoolExecutor(host.JOBS) as pool:
        passed = list(pool.map(_passes, _checks(files, args.sparse or not args.paths)))
    return 0 if all(passed) else 1
