# SPDX-License-Identifier: GPL-2.0-only
"""One boot of one guest.

The guest's side is scripts/guest/session. The two talk through the job directory, which the
guest mounts: it reads the file "job" and writes "status", and "verdict" as its last act. A guest
that repeats finds "job" in its initramfs, and does not touch the host until its command has ended.
"""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from . import build, console, disks, host, initramfs, kernels, rootfs
from .disks import escape
from .machine import Machine

EXIT_UNWELL = 121
EXIT_DIED = 122
EXIT_TIMEOUT = 124

stop_all = threading.Event()


@dataclass(frozen=True)
class Job:
    command: list[str]
    share: Path | None = None
    packages: tuple[str, ...] = ()
    stdin: bool = False
    terminal: bool = False
    coverage: Path | None = None


@dataclass(frozen=True)
class Outcome:
    status: int
    problem: str | None = None


def _feed(port: socket.socket) -> None:
    with port, contextlib.suppress(OSError):
        while data := os.read(0, 65536):
            port.sendall(data)
        # Closing would make QEMU drop what the guest has not read yet.
        port.shutdown(socket.SHUT_WR)
        port.recv(1)


class Guest:
    def __init__(self, machine: Machine, job: Job, directory: Path) -> None:
        self.machine = machine
        self.job = job
        self.directory = directory
        self.timed_out = False

    def read(self, name: str) -> str:
        """A file of the job directory, such as console, stdout or stderr, as far as it has got."""
        path = self.directory / name
        return path.read_text(errors="replace") if path.exists() else ""

    def _write_job(self) -> None:
        size = os.get_terminal_size() if self.job.terminal else os.terminal_size((80, 24))
        settings = {
            "load": int(self.machine.load), "share": int(bool(self.job.share)),
            "stdin": int(self.job.stdin), "terminal": int(self.job.terminal),
            "coverage": int(bool(self.job.coverage)), "rows": size.lines, "columns": size.columns,
            "kernel": self.machine.kernel, "icount": int(self.machine.icount),
            "now": disks.EPOCH if self.machine.repeats and not self.job.share else int(time.time()),
        }
        lines = [f"job[{name}]={value}" for name, value in settings.items()]
        lines.append(f"command=({shlex.join(self.job.command)})\n")
        (self.directory / "job").write_bytes(os.fsencode("\n".join(lines)))

    def _extend_initramfs(self, base: Path, driver: Path) -> Path:
        """With the disks' driver, and the job, which would otherwise be read from the host."""
        tree, image = self.directory / "initramfs.d", self.directory / "initramfs"
        tree.mkdir()
        for path in driver, self.directory / "job":
            os.utime(shutil.copy(path, tree), (disks.EPOCH, disks.EPOCH))
        shutil.copy(base, image)
        host.shell('cd "$1" && ls | cpio -o -H newc -R 0:0 --reproducible >>"$2"', tree, image)
        return image

    def _storage(self) -> list[str]:
        machine = self.machine
        kernel = kernels.get(machine.arch, machine.kernel)
        root = rootfs.get(machine.arch, self.job.packages, kernel.userland)
        modules = build.modules_directory(kernel, bool(self.job.coverage)) / "lib/modules"
        initrd = initramfs.get(kernel, root)
        read_only = {"source": host.TOP, "programs": build.programs_directory(machine.arch),
                     "modules": modules}
        if machine.repeats:
            initrd = self._extend_initramfs(initrd, modules / kernel.release / "extra/mapped_disk.ko")
            options = disks.attach("root", root.image)
            for name, tree in read_only.items():
                options += disks.attach(name, disks.pack(tree, self.directory / f"{name}.image"))
            read_only = {}
        else:
            options = ["-drive", f"id=root,if=none,format=raw,readonly=on,file={escape(root.image)}",
                       # Linux 6.1 warns when a suspend unplugs a CPU that has a queue of its own.
                       *machine.device("virtio-blk", "drive=root", "num-queues=1")]
        options += ["-kernel", str(kernel.image), "-initrd", str(initrd)]
        writable = {"job": self.directory, "share": self.job.share, "coverage": self.job.coverage}
        for tag, path in (*read_only.items(), *writable.items()):
            if path:
                options += ["-fsdev", f"local,id={tag},path={escape(path)},security_model=none,"
                            f"multidevs=remap,readonly={'on' if tag in read_only else 'off'}",
                            *machine.device("virtio-9p", f"fsdev={tag}", f"mount_tag={tag}")]
        return options

    def _ports(self, stdin: int) -> list[str]:
        options = ["-chardev", f"file,id=console,path={escape(self.directory / 'console')}",
                   "-serial", "chardev:console", *self.machine.device("virtio-serial")]
        if self.job.terminal:
            return [*options, "-chardev", "stdio,id=tty,signal=off",
                    "-device", "virtconsole,chardev=tty"]
        backends = [f"file,path={escape(self.directory / name)}" for name in ("stdout", "stderr")]
        for number, backend in enumerate([*backends, f"socket,fd={stdin}"], 1):
            options += ["-chardev", f"{backend},id=port{number}",
                        "-device", f"virtserialport,chardev=port{number},nr={number}"]
        return options

    def run(self, keep_going: Callable[[], bool]) -> Outcome:
        """Boot, and wait for the end, or until KEEP_GOING says that time is up."""
        self._write_job()
        ours, theirs = socket.socketpair()
        command = [*self.machine.qemu(), *self._storage(), *self._ports(theirs.fileno())]
        stdio = None if self.job.terminal else subprocess.DEVNULL
        with theirs, open(self.directory / "qemu", "w") as log:
            qemu = subprocess.Popen(command, stdin=stdio, stdout=stdio, stderr=log,
                                    pass_fds=[theirs.fileno()])
        if self.job.stdin:
            threading.Thread(target=_feed, args=[ours], daemon=True).start()
        try:
            while qemu.poll() is None and not self.timed_out:
                time.sleep(0.05)
                self.timed_out = stop_all.is_set() or not keep_going()
        finally:
            # Asked politely, QEMU puts the terminal back as it was.
            qemu.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                qemu.wait(5)
            qemu.kill()
            qemu.wait()
        return self._outcome()

    def _outcome(self) -> Outcome:
        complaint = console.complaint(self.read("console"))
        verdict = self.read("verdict").strip()
        if complaint:
            return Outcome(EXIT_UNWELL, f"the kernel complained: {complaint}")
        if not verdict and self.timed_out:
            return Outcome(EXIT_TIMEOUT, "the guest did not finish in time")
        if not verdict:
            return Outcome(EXIT_DIED, f"the guest died without a verdict\n{self.read('qemu')}".strip())
        if verdict != "ok":
            return Outcome(EXIT_UNWELL, verdict)
        return Outcome(int(self.read("status")))


@contextlib.contextmanager
def create(machine: Machine, job: Job) -> Iterator[Guest]:
    with tempfile.TemporaryDirectory(prefix="pmutap-guest-") as directory:
        yield Guest(machine, job, Path(directory))
