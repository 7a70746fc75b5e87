# SPDX-License-Identifier: GPL-2.0-only
"""Debian's kernel source: whole for the debug kernels, and a few files for tests and lint."""

from pathlib import Path

from . import debian, host
from .arch import HOST

_PACKAGE = "linux-source-6.12"
_SELFTESTS = "tools/testing/selftests"
_TOOLS = (
    "scripts/checkpatch.pl", "scripts/const_structs.checkpatch", "scripts/spelling.txt",
    f"{_SELFTESTS}/kselftest.h", f"{_SELFTESTS}/kselftest_harness.h",
    f"{_SELFTESTS}/perf_events/watermark_signal.c",
)


def _extract(path: Path, *tar_arguments: str) -> None:
    with debian.download(HOST, [_PACKAGE]) as (deb,):
        host.shell('dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards "./usr/src/linux-source-*.xz" | '
                   'xz -d -T0 | tar -x -C "$2" --no-same-owner --strip-components=1 "${@:3}"',
                   deb, path, *tar_arguments)


def version() -> str:
    """The version that this cache builds from: the newest when it was first asked."""
    def fill(path: Path) -> None:
        (path / "version").write_text(debian.field(HOST, _PACKAGE, "Version"))

    return (host.cached("source-version", fill) / "version").read_text()


def tree() -> Path:
    def fill(path: Path) -> None:
        host.progress("FETCH", _PACKAGE)
        _extract(path, "--exclude=*/drivers/gpu/drm/amd/include")

    return host.cached(f"linux-source-{version()}", fill)


def tools() -> Path:
    def fill(path: Path) -> None:
        host.progress("FETCH", f"checkpatch and the kselftest harness from {_PACKAGE}")
        _extract(path, *(f"{_PACKAGE}/{name}" for name in _TOOLS))
        # Guest time says little under emulation; the runner limits tests by the host's clock.
        host.output("sed", "-i", r"s/^\(#define TEST_TIMEOUT_DEFAULT\) .*/\1 1000000/",
                    path / _SELFTESTS / "kselftest_harness.h")

    return host.cached(f"kernel-tools-{host.digest(' '.join(_TOOLS).encode())}", fill)


def selftests() -> Path:
    return tools() / _SELFTESTS
