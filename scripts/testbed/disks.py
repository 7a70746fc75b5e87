# SPDX-License-Identifier: GPL-2.0-only
"""Disks that are mapped into a guest's memory, for selftests/modules/mapped_disk.c to read.

QEMU serves virtio disks and 9p from other threads, so the time that the guest sees them take
depends on the host. Reading these takes instructions and nothing else.
"""

import os
from pathlib import Path

from . import host

# The time of every file on them, and of day when their guest starts.
EPOCH = 1800000000

# scripts/guest/init knows these.
_SLOTS = {"root": 16, "source": 17, "programs": 18, "modules": 19}
_UNWANTED = (".git", "build", "obj", "... __pycache__", "... .mypy_cache")


def escape(path: Path) -> str:
    """PATH as the value of one of QEMU's options."""
    return str(path).replace(",", ",,")


def pack(tree: Path, image: Path) -> Path:
    host.output("mksquashfs", tree, image, "-all-root", "-no-xattrs", "-noI", "-noD", "-noF",
                "-no-duplicates", "-no-sparse", "-all-time", str(EPOCH), "-mkfs-time", str(EPOCH),
                "-processors", "1", "-quiet", "-no-progress", "-wildcards", "-e", *_UNWANTED)
    return image


def attach(name: str, image: Path) -> list[str]:
    """QEMU's options for it. A PCI device's memory is a power of two, so IMAGE may gain a hole."""
    length = image.stat().st_size
    size = max(1 << (length - 1).bit_length(), 1 << 20)
    if length < size:
        os.truncate(image, size)
    return ["-object", f"memory-backend-file,id={name},mem-path={escape(image)},size={size},share=off",
            "-device", f"ivshmem-plain,memdev={name},addr={_SLOTS[name]:x}"]
