# SPDX-License-Identifier: GPL-2.0-only
"""The guests' kernels: Debian's own, and the debug ones built from Debian's source."""

import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import debian, host, source
from .arch import ARM64, HOST, Arch

# What follows "linux-image-" in the name of each kernel's meta-package.
_FLAVOURS = {"6.1": "{}", "6.12": "6.12-{}", "rt": "6.12-rt-{}", "16k": "6.12-{}-16k"}
NAMES = (*_FLAVOURS, "debug")

# Of Debian's modules a guest has these, and what they need.
_MODULE_DIRECTORIES = ("drivers/virtio", "drivers/block", "drivers/char", "net/9p", "fs", "arch")


@dataclass(frozen=True)
class Kernel:
    arch: Arch
    name: str
    release: str
    image: Path
    headers: Path
    modules: Path | None


def exists(arch: Arch, name: str) -> bool:
    return name != "16k" or arch == ARM64


def _fetch_stock(arch: Arch, flavour: str, path: Path) -> None:
    image = debian.dependency(arch, f"linux-image-{flavour}", "linux-image-.*")
    host.progress("FETCH", f"{image} and its headers")
    headers = image.replace("image", "headers")
    common = debian.dependency(arch, headers, "linux-headers-.*-common.*")
    kbuild = debian.dependency(arch, headers, "linux-kbuild-.*")

    (path / "usr/lib").mkdir(parents=True)
    (path / "lib").symlink_to("usr/lib")
    with debian.download(arch, [image]) as debs:
        debian.unpack(debs, path, "--wildcards", "./boot", "*/modules.builtin*", "*/modules.order",
                      *(f"*/kernel/{name}" for name in _MODULE_DIRECTORIES))
    with debian.download(arch, [headers, common]) as debs:
        debian.unpack(debs, path)
    with debian.download(HOST, [kbuild]) as debs:
        debian.unpack(debs, path)
    host.output("sed", "-i", f"s, /usr/src/, {path}/usr/src/,", path / "usr/src" / headers / "Makefile")
    host.output("depmod", "-b", path, image.removeprefix("linux-image-"))


def _stock(arch: Arch, name: str) -> Kernel:
    flavour = _FLAVOURS[name].format(arch.debian)
    path = host.cached(f"stock-{arch.name}-{name}", lambda path: _fetch_stock(arch, flavour, path))
    image = next(path.glob("boot/vmlinuz-*"))
    release = image.name.removeprefix("vmlinuz-")
    return Kernel(arch, name, release, image, path / f"usr/src/linux-headers-{release}",
                  path / "lib/modules" / release)


def _build_debug(arch: Arch, fragments: list[Path], path: Path) -> None:
    command: list[str | Path] = [host.TOP / "scripts/build-debug-kernel", source.tree(), path,
                                 arch.name, arch.cross_compile, *fragments]
    host.progress("KERNEL", f"debug, {arch.name}: built once, in about ten minutes on two cores")
    log = path / "build.log"
    start = time.monotonic()
    with open(log, "w") as out, subprocess.Popen(command, env=host.ENV, stdout=out,
                                                 stderr=out, stdin=subprocess.DEVNULL) as make:
        while make.returncode is None:
            try:
                make.wait(30)
            except subprocess.TimeoutExpired:
                host.progress("KERNEL", f"debug, {arch.name}: {log.read_text().count('  CC ')} "
                              f"files in {time.monotonic() - start:.0f} s")
    if make.returncode:
        raise host.Failure(f"the debug kernel did not build; {log} ends:\n{log.read_text()[-3000:]}")


def _debug(arch: Arch) -> Kernel:
    fragments = [host.TOP / f"scripts/kconfig/debug{suffix}.config"
                 for suffix in ("", f"-{arch.name}")]
    key = host.digest(b"".join(fragment.read_bytes() for fragment in fragments))
    path = host.cached(f"debug-{arch.name}-{source.version()}-{key}",
                       lambda path: _build_debug(arch, fragments, path))
    release = (path / "include/config/kernel.release").read_text().strip()
    return Kernel(arch, "debug", release, path / "vmlinuz", path, None)


def get(arch: Arch, name: str) -> Kernel:
    if not exists(arch, name):
        raise host.Failure(f"there is no {name} kernel for {arch.name}; use --arch arm64")
    return _debug(arch) if name == "debug" else _stock(arch, name)


def copy_modules(kernel: Kernel, names: tuple[str, ...], directory: Path) -> list[Path]:
    """Unpack those of Debian's modules NAMES that are not built in; return them in load order."""
    if not kernel.modules:
        return []
    needs = {}
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        module, *others = line.replace(":", "").split()
        needs[Path(module).name.split(".")[0]] = [*reversed(others), module]
    copies = []
    directory.mkdir(parents=True, exist_ok=True)
    for module in dict.fromkeys(module for name in names for module in needs.get(name, [])):
        copy = Path(shutil.copy(kernel.modules / module, directory))
        if copy.suffix == ".xz":
            host.output("xz", "-df", copy)
            copy = copy.with_suffix("")
        copies.append(copy)
    return copies
