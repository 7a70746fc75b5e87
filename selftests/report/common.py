# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of report and export share."""

import csv
import os
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from perfdata import PID, Recording

FIXTURES = Path(__file__).resolve().parent / "fixtures"


def output(*command, **how):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **how).stdout


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def limit_memory():
    """For preexec_fn."""
    resource.setrlimit(resource.RLIMIT_DATA, (40 << 20, 40 << 20))


def build_id_of(path):
    found = re.search(r"Build ID: (\w+)", output("readelf", "-n", path))
    return bytes.fromhex(found[1]) if found else b""


class Binary:
    """An ELF file as if loaded at BASE.  binary["f"] is an address inside f."""

    def __init__(self, path, base=0x555500000000):
        self.path = Path(path).resolve()
        self.base = base
        self.build_id = build_id_of(path)
        self.symbols = {name: int(value, 16) for value, name in
                        re.findall(r"(?m)^(\w+) [tTW] (\S+)$", output("nm", path))}
        self.segment = [int(n, 16) for n in re.search(
            r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", output("readelf", "-lW", path)).groups()]

    def at(self, name):
        return self.base + self.symbols[name]

    def __getitem__(self, name):
        return self.at(name) + 1

    def chain(self, path):
        """From "main;work;leaf"."""
        return [self[name] for name in reversed(path.split(";"))]

    def map_into(self, recording, **how):
        offset, address, size = self.segment
        how = {"name": self.path, "build_id": self.build_id, **how}
        recording.mmap(start=self.base + address, size=size, offset=offset, **how)


def compile_fixture(source, *flags, name="program", compiler="gcc"):
    need(compiler)
    output(compiler, "-g", "-O2", "-Wl,--build-id", FIXTURES / source, *flags, "-o", name)
    return Binary(name)


class Case(unittest.TestCase):
    """Each test has a directory and a build-id cache of its own."""

    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)
        os.environ["PERF_BUILDID_DIR"] = os.environ["HOME"] = f"{directory.name}/cache"

    def write(self, path, content):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content if isinstance(content, bytes) else os.fsencode(content))

    def cache(self, build_id, leaf, content):
        self.write(f"cache/.build-id/{build_id.hex()[:2]}/{build_id.hex()[2:]}/{leaf}", content)

    def start(self, *events, names="main work left right leaf".split(), **how):
        """A recording of "app", whose functions come from a JIT map and need no compiler."""
        self.addresses = {name: 0x10000 + 0x100 * n for n, name in enumerate(names)}
        self.write(f"root/tmp/perf-{PID}.map",
                   "".join(f"{at:x} 100 {name}\n" for name, at in self.addresses.items()))
        self.options = ["--symfs", "root"]
        self.recording = Recording(*events, **how)
        self.recording.comm("app")
        self.recording.mmap("//anon", 0x10000, 0x100000)
        return self.recording

    def start_with(self, binary, *events, **how):
        self.options = []
        self.recording = Recording(*events, **how)
        self.recording.comm("app")
        binary.map_into(self.recording)
        return self.recording

    def with_kernel(self, *names):
        """Gives the recording a kernel with these functions, and returns an address in each."""
        text = 0xffffffff81000000
        addresses = {name: text + 0x100 * n for n, name in enumerate(("_text", *names))}
        self.write("root/proc/kallsyms", "".join(f"{at:x} T {name}\n" for name, at in addresses.items()))
        self.recording.kernel_mmap("[kernel.kallsyms]_text", text, 0x10000, text)
        return {name: at + 1 for name, at in addresses.items()}

    def chain(self, path):
        names = path.split(";") if isinstance(path, str) else path
        return [self.addresses[name] + 1 for name in reversed(names)]

    def add(self, path, period=1000, **how):
        self.recording.sample(self.chain(path), period=period, **how)

    def pmutap(self, command, *arguments, data=None, status=0, **how):
        """Standard output; standard error is left in self.said."""
        self.write("perf.data", self.recording.file() if data is None else data)
        done = subprocess.run([os.environ["PMUTAP"], command, *self.options, *arguments],
                              capture_output=True, **how)
        self.said = done.stderr.decode()
        self.assertEqual(done.returncode, status, self.said)
        return done.stdout.decode()

    def rows(self, *arguments, **how):
        lines = self.pmutap("report", "-t", ",", *arguments, **how).splitlines()
        return list(csv.reader(line for line in lines if line and line[0] != "#"))

    def folded(self, *arguments, **how):
        lines = self.pmutap("export", "--format", "folded", *arguments, **how).splitlines()
        stacks = {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}
        self.assertEqual(len(stacks), len(lines))
        return stacks

    def refused(self, pattern, *arguments, status=1, command="report", **how):
        self.assertEqual(self.pmutap(command, *arguments, status=status, **how), "")
        self.assertRegex(self.said, pattern)
