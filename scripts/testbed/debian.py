# SPDX-License-Identifier: GPL-2.0-only
"""Debian's packages for either architecture, through a private apt state."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from . import host
from .arch import HOST, Arch

_SUITES = ("bookworm", "bookworm-updates", "bookworm-security")
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_refreshed: set[Path] = set()


def package_list(*groups: str) -> list[str]:
    """The names in scripts/packages/GROUP.list and GROUP-*.list."""
    lists = host.TOP / "scripts/packages"
    paths = [path for group in groups for pattern in (f"{group}.list", f"{group}-*.list")
             for path in lists.glob(pattern)]
    return sorted({name for path in paths
                   for name in re.findall(r"^[^#\s]+", path.read_text(), re.M)})


def _sources(kind: str) -> str:
    """The Debian 12 mirrors that this machine uses, and none of its other repositories."""
    targets = host.output("apt-get", "indextargets", "--no-release-info", "--format",
                          "$(REPO_URI) $(RELEASE)", "Identifier: Packages", "Component: main")
    mirrors = sorted({line for line in targets.splitlines() if line.split()[-1] in _SUITES})
    if not mirrors:
        raise host.Failure("apt's sources name no mirror of Debian 12 (bookworm); add one")
    return "".join(f"{kind} [signed-by={_KEYRING}] {mirror} main\n" for mirror in mirrors)


@contextmanager
def _apt(arch: Arch, source: bool = False) -> Iterator[list[str]]:
    """Options for apt. Its lists are refreshed once a run, since versions leave the archive."""
    name = "source" if source else arch.debian
    state = host.CACHE / f"apt-{name}"
    settings = {
        "APT::Architecture": arch.debian, "APT::Architectures": arch.debian,
        "Dir::State": state, "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status", "Dir::Cache": state,
        "Dir::Cache::pkgcache": "pkgcache.bin", "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "none", "Dir::Etc::PreferencesParts": state / "none",
        "Acquire::Languages": "none", "Acquire::Retries": 3, "Acquire::GzipIndexes": "false",
        "APT::Install-Recommends": "false", "Debug::NoLocking": "true",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    with host.locked(state):
        if state not in _refreshed:
            for directory in "lists/partial", "archives/partial", "none":
                (state / directory).mkdir(parents=True, exist_ok=True)
            (state / "status").touch()
            (state / "sources.list").write_text(_sources("deb-src" if source else "deb"))
            host.progress("APT", f"package lists for {name}")
            host.output("apt-get", *options, "update")
            _refreshed.add(state)
        yield options


def field(arch: Arch, package: str, name: str) -> str:
    """One control field of the newest version of PACKAGE."""
    with _apt(arch) as options:
        control = host.output("apt-cache", *options, "--no-all-versions", "show", package)
    match = re.search(rf"^{name}: (.*)", control, re.M)
    if not match:
        raise host.Failure(f"Debian's package {package} has no {name} field")
    return match[1]


def dependency(arch: Arch, package: str, pattern: str) -> str:
    """The first dependency of PACKAGE whose name matches PATTERN."""
    for name in re.findall(r"(?:^|[,|] )([^\s,]+)", field(arch, package, "Depends")):
        if re.fullmatch(pattern, name):
            return str(name)
    raise host.Failure(f"Debian's package {package} depends on nothing like {pattern}")


@contextmanager
def download(arch: Arch, packages: Iterable[str], dependencies: bool = False) -> Iterator[list[Path]]:
    """The .deb files of PACKAGES, for as long as the context lasts."""
    with tempfile.TemporaryDirectory(dir=host.CACHE, prefix="download-") as name:
        directory = Path(name)
        (directory / "partial").mkdir()
        verb = ["install", "--download-only", "-y"] if dependencies else ["download"]
        with _apt(arch) as options:
            host.output("apt-get", *options, f"-oDir::Cache::Archives={directory}", *verb,
                        *packages, cwd=directory)
        yield sorted(directory.glob("*.deb"))


def unpack_source(package: str, tree: Path) -> None:
    """Make the new directory TREE the source of PACKAGE, with Debian's patches applied."""
    with tempfile.TemporaryDirectory(dir=host.CACHE, prefix="download-") as name:
        with _apt(HOST, source=True) as options:
            host.output("apt-get", *options, "source", "--download-only", "--only-source", package,
                        cwd=Path(name))
        host.output("dpkg-source", "--no-copy", "--extract", *Path(name).glob("*.dsc"), tree)


def unpack(debs: Iterable[Path], root: Path, *tar_arguments: str) -> None:
    def one(deb: Path) -> None:
        host.shell('dpkg-deb --fsys-tarfile "$1" | tar -x -C "$2" --no-same-owner '
                   '--keep-directory-symlink "${@:3}"', deb, root, *tar_arguments)

    with ThreadPoolExecutor(host.JOBS) as pool:
        list(pool.map(one, debs))
