# SPDX-License-Identifier: GPL-2.0-only
"""The guests' kernels: Debian's own, and the debug ones built from Debian's source."""

import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import debian, foreign, host, source
from .arch import ARM64, HOST, Arch


@dataclass(frozen=True)
class _Flavour:
    suffix: str  # of its meta-package, after "linux-image-"
    release: debian.Release = debian.GUEST


_FLAVOURS = {
    "5.10": _Flavour("{}", debian.OLDEST), "6.1": _Flavour("{}"), "6.12": _Flavour("6.12-{}"),
    "latest": _Flavour("{}", debian.NEWEST), "rt": _Flavour("6.12-rt-{}"), "16k": _Flavour("6.12-{}-16k"),
}
NAMES = (*_FLAVOURS, "debug")

# A guest needs few of Debian's modules, and most of the rest are these.
_UNWANTED_MODULES = ("sound", "drivers/gpu", "drivers/media", "drivers/net", "drivers/scsi")
_DRIVERS = ("virtio", "block", "char")

# Each kernel asks for its own release's tools. Modules are built with this machine's, and without BTF.
_OUR_COMPILER = """
CC = $(CROSS_COMPILE)gcc
override CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT =
override CONFIG_PAHOLE_VERSION = $(PAHOLE_VERSION)
DEBIAN_KERNEL_NO_CC_VERSION_CHECK = y
"""


@dataclass(frozen=True)
class Kernel:
    arch: Arch
    name: str
    release: str
    image: Path
    headers: Path
    modules: Path | None

    @property
    def userland(self) -> debian.Release:
        """The newest kernel comes with the perf and the compiler that its users have."""
        return debian.NEWEST if self.name == "latest" else debian.GUEST


def exists(arch: Arch, name: str) -> bool:
    return name != "16k" or arch == ARM64


def _fetch_image(arch: Arch, flavour: _Flavour, path: Path) -> None:
    packages = debian.dependencies(arch, f"linux-image-{flavour.suffix.format(arch.debian)}",
                                   r"linux-(image|binary|modules|base)-\d.*", flavour.release)
    host.progress("FETCH", f"{packages[0]} and its headers")
    with debian.download(arch, packages, flavour.release) as debs:
        debian.unpack(debs, path, *(f"--exclude=*/kernel/{name}" for name in _UNWANTED_MODULES))
    modules = next(path.glob("lib/modules/*"))
    # Newer packages leave the image with the modules.
    next(path.glob("boot/vmlinuz-*"), modules / "vmlinuz").rename(path / "vmlinuz")
    drivers = modules / "kernel/drivers"
    for unwanted in {*drivers.iterdir()} - {drivers / name for name in _DRIVERS}:
        shutil.rmtree(unwanted)
    host.output("depmod", "-b", path, modules.name)


def _fetch_headers(arch: Arch, flavour: _Flavour, path: Path) -> None:
    release = next(path.glob("lib/modules/*")).name
    headers = f"linux-headers-{release}"
    common, = debian.dependencies(arch, headers, "linux-headers-.*-common.*", flavour.release)
    kbuild, = debian.dependencies(arch, headers, "linux-kbuild-.*", flavour.release)
    with debian.download(arch, [headers, common], flavour.release) as debs:
        debian.unpack(debs, path)
    with debian.download(HOST, [kbuild], flavour.release) as debs:
        debian.unpack(debs, path)
    if flavour.release == debian.NEWEST:
        foreign.adapt(HOST, kbuild, path / "usr/lib" / kbuild, path / "libraries")

    tree = path / "usr/src" / headers
    host.output("sed", "-i", f"s,\\([ =]\\)/usr/src/,\\1{path}/usr/src/,", tree / "Makefile")
    with open(tree / ".kernelvariables", "a") as variables:
        variables.write(_OUR_COMPILER)


def _stock(arch: Arch, name: str) -> Kernel:
    def fill(path: Path) -> None:
        (path / "usr/lib").mkdir(parents=True)
        (path / "lib").symlink_to("usr/lib")
        _fetch_image(arch, _FLAVOURS[name], path)
        _fetch_headers(arch, _FLAVOURS[name], path)

    path = host.cached(f"kernel-{arch.name}-{name}", fill)
    modules = next(path.glob("lib/modules/*"))
    return Kernel(arch, name, modules.name, path / "vmlinuz",
                  path / f"usr/src/linux-headers-{modules.name}", modules)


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
