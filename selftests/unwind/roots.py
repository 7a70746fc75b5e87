# SPDX-License-Identifier: GPL-2.0-only
"""roots.py FILE: the percentage of its user stacks that reach an entry point.

This goes by addresses, as stock perf reads them. The entry points are the first instructions of a
program or of the dynamic linker, and the C library's call of a new thread's function.
"""

import re
import struct
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

ENTRY_BYTES = 160


@cache
def entry_of(path):
    """As an offset in the file, which is what perf gives."""
    with open(path, "rb") as file:
        image = file.read(4096)
    entry, table = struct.unpack_from("<QQ", image, 24)
    for index in range(struct.unpack_from("<H", image, 56)[0]):
        kind, _, offset, address, _, size = struct.unpack_from("<IIQQQQ", image, table + 56 * index)
        if kind == 1 and address <= entry < address + size:
            return entry - address + offset
    return None


@cache
def is_root(offset, path):
    if not Path(path).is_file():
        return False
    if Path(path).name.startswith("libc.so"):
        with open(path, "rb") as file:
            file.seek(offset - 64)
            code = file.read(80)
        # The system call of clone() or clone3() comes just before.
        return bool(re.search(rb"\x0f\x05\x48\x85\xc0\x7c.\x74\x01\xc3|\x88\x1b\x80\xd2\x01\0\0\xd4", code, re.S))
    return entry_of(path) is not None and 0 <= offset - entry_of(path) < ENTRY_BYTES


def frames_of(sample):
    """Addresses in the kernel, and offsets in files. perf 6.1 prints those; later ones need dsoff."""
    return [(int(offset or address, 16), path) for address, path, offset in
            re.findall(r"([0-9a-f]+) \((.*?)(?:\+0x([0-9a-f]+))?\)$", sample, re.M)]


def main():
    fields = subprocess.run(["perf", "script", "-h", "fields"], capture_output=True, text=True).stderr
    text = subprocess.run(["perf", "script", "-i", sys.argv[1], "--no-inline", "--max-stack", "2000",
                           "-F", "ip,dso" + ",dsoff" * ("dsoff" in fields)],
                          check=True, capture_output=True, text=True).stdout
    others, total = Counter(), 0
    for sample in text.split("\n\n"):
        frames = frames_of(sample)
        if any(address < 1 << 63 and not re.search("kernel|kcore", path) for address, path in frames):
            total += 1
            if not is_root(*frames[-1]):
                others[" ".join(f"{Path(path).name}+{address:x}" for address, path in frames[-3:])] += 1
    for frames, count in others.most_common(8):
        print(f"{count} end in {frames}", file=sys.stderr)
    print(f"{100 - 100 * others.total() / total:.2f}")


main()
