# SPDX-License-Identifier: GPL-2.0-only
"""Debian's packages for either architecture, through a private apt state."""

import platform
import re
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import host
from .arch import HOST, Arch

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_NEWEST_WINS = "Package: *\nPin: release a=*-backports\nPin-Priority: 500\n"
_refreshed: set[Path] = set()


@dataclass(frozen=True)
class Release:
    """Suites that are used together; the first gives its name."""

    suites: tuple[str, ...]


OLDEST = Release(("bullseye",))
GUEST = Release(("bookworm", "bookworm-updates", "bookworm-security"))
NEWEST = Release(("stable", "stable-security", "stable-backports"))


def package_list(*groups: str) -> list[str]:
    """The names in scripts/packages/GROUP.list and GROUP-*.list."""
    lists = host.TOP / "scripts/packages"
    paths = [path for group in groups for pattern in (f"{group}.list", f"{group}-*.list")
             for path in lists.glob(pattern)]
    return sorted({name for path in paths
                   for name in re.findall(r"^[^#\s]+", path.read_text(), re.M)})


def own_codename() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def _sources(kind: str, release: Release) -> str:
    """RELEASE on the mirrors from which this machine gets its own Debian."""
    own = own_codename()
    targets = host.output("apt-get", "indextargets", "--no-release-info", "--format",
                          "$(RELEASE) $(REPO_URI)", "Identifier: Packages", "Component: main")
    mirrors = dict(line.split() for line in targets.splitlines())
    if own not in mirrors:
        raise host.Failure(f"apt's sources name no mirror of Debian {own}; add one")
    pockets = ((suite, f"{own}-security" if suite.endswith("-security") else own)
               for suite in release.suites)
    return "".join(f"{kind} [signed-by={_KEYRING}] {mirrors[pocket]} {suite} main\n"
                   for suite, pocket in pockets if pocket in mirrors)


@contextmanager
def _apt(arch: Arch, release: Release, source: bool = False) -> Iterator[list[str]]:
    """Options for apt. Its lists are refreshed once a run, since versions leave the archive."""
    name = f"{release.suites[0]}-{'source' if source else arch.debian}"
    state = host.CACHE / f"apt-{name}"
    settings = {
        "APT::Architecture": arch.debian, "APT::Architectures": arch.debian,
        "Dir::State": state, "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status", "Dir::Cache": state,
        "Dir::Cache::pkgcache": "pkgcache.bin", "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "none", "Dir::Etc::PreferencesParts": state / "none",
        "Acquire::Languages": "none", "Acquire::Retries": 3, "Acquire::GzipIndexes": "false",
        "APT::Install-Recommends": "false", "Debug::NoLocking": "true",
        "Dir::Etc::Preferences": state / "preferences",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    with host.locked(state):
        if state not in _refreshed:
            for directory in "lists/partial", "archives/partial", "none":
                (state / directory).mkdir(parents=True, exist_ok=True)
            (state / "status").touch()
            (state / "sources.list").write_text(_sources("deb-src" if source else "deb", release))
            (state / "preferences").write_text(_NEWEST_WINS)
            host.progress("APT", f"package lists for {name}")
            host.output("apt-get", *options, "update")
            _refreshed.add(state)
        yield options


def field(arch: Arch, package: str, name: str, release: Release = GUEST) -> str:
    """One control field of the newest version of PACKAGE; empty if it has none."""
    with _apt(arch, release) as options:
        control = host.output("apt-cache", *options, "--no-all-versions", "show", package)
    match = re.search(rf"^{name}: (.*)", control, re.M)
    return match[1] if match else ""


def dependencies(arch: Arch, package: str, pattern: str, release: Release) -> list[str]:
    """What PACKAGE depends on, and so on, as far as the names match PATTERN."""
    found = [package]
    for needy in found:
        names = re.findall(r"(?:^|, )([^\s,]+)", field(arch, needy, "Depends", release))
        found += [name for name in names if re.fullmatch(pattern, name) and name not in found]
    if not found[1:]:
        raise host.Failure(f"Debian's package {package} depends on nothing like {pattern}")
    return found[1:]


@contextmanager
def download(arch: Arch, packages: Iterable[str], release: Release = GUEST,
             dependencies: bool = False) -> Iterator[list[Path]]:
    """The .deb files of PACKAGES, for as long as the context lasts."""
    with tempfile.TemporaryDirectory(dir=host.CACHE, prefix="download-") as name:
        directory = Path(name)
        (directory / "partial").mkdir()
        verb = ["install", "--download-only", "-y"] if dependencies else ["download"]
        with _apt(arch, release) as options:
            host.output("apt-get", *options, f"-oDir::Cache::Archives={directory}", *verb,
                        *packages, cwd=directory)
        yield sorted(directory.glob("*.deb"))


def unpack_source(package: str, tree: Path) -> None:
    """Make the new directory TREE the source of PACKAGE, with Debian's patches applied."""
    with tempfile.TemporaryDirectory(dir=host.CACHE, prefix="download-") as name:
        with _apt(HOST, GUEST, source=True) as options:
            host.output("apt-get", *options, "source", "--download-only", "--only-source", package,
                        cwd=Path(name))
        host.output("dpkg-source", "--no-copy", "--extract", *Path(name).glob("*.dsc"), tree)


def unpack(debs: Iterable[Path], root: Path, *tar_arguments: str) -> None:
    def one(deb: Path) -> None:
        host.shell('dpkg-deb --fsys-tarfile "$1" | tar -x -C "$2" --no-same-owner '
                   '--keep-directory-symlink "${@:3}"', deb, root, *tar_arguments)

    with ThreadPoolExecutor(host.JOBS) as pool:
        list(pool.map(one, debs))
