# SPDX-License-Identifier: GPL-2.0-only
"""The small initramfs that finds a guest's real files."""

import shutil
from pathlib import Path

from . import host, kernels
from .arch import ARM64
from .kernels import Kernel
from .rootfs import Root

_INIT = host.TOP / "scripts/guest/init"


def get(kernel: Kernel, root: Root) -> Path:
    transport = "virtio_mmio" if kernel.arch == ARM64 else "virtio_pci"
    modules = (transport, "virtio_blk", "virtio_console", "9pnet_virtio", "9p", "squashfs")

    def fill(path: Path) -> None:
        tree = path / "tree"
        tree.mkdir()
        order = kernels.copy_modules(kernel, modules, tree)
        (tree / "modules").write_text("".join(f"/{module.name}\n" for module in order))
        shutil.copy(root.tree / "bin/busybox", tree)
        shutil.copy(_INIT, tree)
        host.shell('cd "$1" && find . | cpio -o -H newc -R 0:0 >../image', tree)
        shutil.rmtree(tree)

    key = host.digest(_INIT.read_bytes() + " ".join(modules).encode())
    return host.cached(f"initramfs-{kernel.arch.name}-{kernel.release}-{key}", fill) / "image"
