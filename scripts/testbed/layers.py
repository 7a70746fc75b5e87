# SPDX-License-Identifier: GPL-2.0-only
"""Holds the #include lines of the source against the tables in Documentation/architecture.md."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import host

PAGE = "Documentation/architecture.md"
_ROOTS = ("src", "tools/pmutap")
_INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.M)
# In a row's last cell: every part above may include this one without saying so.
_COMMON = "(common)"


def _table(top: Path, root: str) -> dict[str, str]:
    """Each part of ROOT with its row's last cell, from the top down."""
    return dict(re.findall(rf"^\| `{root}/([^`/]+)/?` \|.*\|(.*)\|$", (top / PAGE).read_text(), re.M))


def _includes(root: Path) -> dict[str, dict[str, Path]]:
    """For each part, the others that it includes, each with one file that does so."""
    found: dict[str, dict[str, Path]] = {}
    for source in sorted(root.rglob("*.[ch]")):
        part = source.relative_to(root).parts[0]
        others = found.setdefault(part, {})
        for name in _INCLUDE.findall(source.read_text()):
            # One that is in neither place is generated, or the library's.
            header = next((path.resolve() for path in (source.parent / name, root / name) if path.exists()), None)
            if header and header.is_relative_to(root):
                others.setdefault(header.relative_to(root).parts[0], source)
        others.pop(part, None)
    return found


def _faults(top: Path, root: str) -> Iterator[str]:
    table, includes = _table(top, root), _includes(top / root)
    order = list(table)
    common = {part for part, cell in table.items() if _COMMON in cell}
    yield from (f"{root}/{part} has no row" for part in includes if part not in table)
    yield from (f"{root}/{part} has a row, and no source" for part in table if part not in includes)
    for part in (part for part in table if part in includes):
        below = order[order.index(part) + 1:]
        stated = set(re.findall(r"[\w.]+", table[part].replace(_COMMON, "")))
        for other, source in includes[part].items():
            if other not in below:
                yield f"{source.relative_to(top)} includes {other}, which is not below {part}"
            elif other not in stated | common:
                yield f"{source.relative_to(top)} includes {other}, which the row of {part} lacks"
        yield from (f"the row of {root}/{part} names {other}, which it does not include"
                    for other in sorted(stated - set(includes[part])))


def check(top: Path = host.TOP) -> None:
    if faults := [f"{PAGE}: {fault}" for root in _ROOTS for fault in _faults(top.resolve(), root)]:
        raise host.Failure("\n".join(faults))
