# SPDX-License-Identifier: GPL-2.0-only
"""Brings build/ARCH (programs) and build/kernel/ARCH-KERNEL (modules) up to date."""

import subprocess
import sys
from pathlib import Path

from . import debian, host, kernels, rootfs, source
from .arch import HOST, Arch
from .kernels import Kernel

# Debian's modules that tests may load.
_STOCK_MODULES = ("null_blk", "overlay", "msr")


def _make(makefile: str, out: Path, arch: Arch, *arguments: str) -> None:
    command = ["make", "--no-print-directory", "--silent", f"-j{host.JOBS}", "-f", f"scripts/make/{makefile}",
               f"OUT={out.relative_to(host.TOP)}", f"ARCH={arch.name}",
               f"CROSS_COMPILE={arch.cross_compile}", "WERROR=1", "GUEST_SRC=/src", *arguments]
    with host.locked(out):
        if subprocess.call(command, cwd=host.TOP, env=host.ENV, stdin=subprocess.DEVNULL,
                           stdout=sys.stderr):
            raise host.Failure(f"could not build {out.relative_to(host.TOP)}")


def programs_directory(arch: Arch) -> Path:
    return host.BUILD / arch.name


def modules_directory(kernel: Kernel, coverage: bool = False) -> Path:
    return host.BUILD / "kernel" / f"{kernel.arch.name}-{kernel.name}{'-gcov' if coverage else ''}"


def programs(arch: Arch, tests: list[Path] | None = None) -> None:
    """Build the tools, workloads and helpers, and the test programs TESTS (by default, all)."""
    out = programs_directory(arch)
    goals = ["tests"] if tests is None else [str((out / t).relative_to(host.TOP)) for t in tests]
    # On a newer host they would need a newer C library than the guests have.
    sysroot = "" if arch == HOST and debian.own_codename() in debian.GUEST.suites else rootfs.get(arch).tree
    _make("selftests.mk", out, arch, f"SYSROOT={sysroot}", f"KSELFTEST={source.selftests()}",
          "helpers", *goals)


def modules(kernel: Kernel, coverage: bool = False, goal: str = "guest") -> None:
    """Build pmutap.ko and the test modules, and lay them out as a guest's /lib/modules."""
    out = modules_directory(kernel, coverage)
    stock = out / "lib/modules" / kernel.release / "kernel"
    with host.locked(out):
        if not stock.exists():
            kernels.copy_modules(kernel, _STOCK_MODULES, stock)
    # One unit is how DKMS compiles it, and much the quicker; lint and the benchmarks need files.
    by_file = kernel.name in ("6.1", "6.12") or coverage
    one_unit = host.ENV.get("PMUTAP_ONE_UNIT", "" if by_file else "1")
    _make("module.mk", out, kernel.arch, f"KDIR={kernel.headers}", f"KRELEASE={kernel.release}",
          "TEST_MODULES=1", f"GCOV={'1' if coverage else ''}", f"PMUTAP_ONE_UNIT={one_unit}", goal)
