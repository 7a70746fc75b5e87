# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Whatever stands at a path that a recording names, the report ends, and opens only plain files."""

import ctypes
import os
from pathlib import Path

from common import FIXTURES, Case, compile_fixture, limit_memory, output
from perfdata import PID

MAP = f"root/tmp/perf-{PID}.map"
IN_OPEN = 0x20
NOBODY = 65534


class Trap(Case):
    def fifo(self, path):
        """Returns a function that says whether the FIFO has been opened.  To open it does not block."""
        Path(path).unlink(missing_ok=True)
        os.mkfifo(path)
        self.addCleanup(os.close, os.open(path, os.O_RDWR))
        libc = ctypes.CDLL(None)
        watch = open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0)
        self.addCleanup(watch.close)
        self.assertGreater(libc.inotify_add_watch(watch.fileno(), os.fsencode(path), IN_OPEN), 0)
        return lambda: watch.read(4096) is not None

    def program(self, source, *flags):
        program = compile_fixture(source, *flags)
        self.start_with(program).sample([program["outer"]])
        return program


class Binaries(Trap):
    def test_a_debug_link_to_a_fifo(self):
        self.program("calls.c")
        output("objcopy", "--only-keep-debug", "program", "app.debug")
        output("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "program")
        opened = self.fifo("app.debug")
        self.assertEqual(self.folded(), {"app;outer": 1000})
        self.assertFalse(opened())

    def test_shared_debug_information_in_a_fifo(self):
        self.program("altlink.S", "-g0", "-nostdlib", "-Wl,-e,outer", f'-DPATH="{os.getcwd()}/shared"')
        opened = self.fifo("shared")
        self.assertEqual(self.folded(), {"app;outer;[inlined]": 1000})
        self.assertFalse(opened())

    def test_split_dwarf_only_where_nobody_can_swap_it(self):
        self.program("calls.c", "-gsplit-dwarf")
        self.assertEqual(self.folded(), {"app;outer;middle;innermost": 1000})
        (dwo,) = Path().glob("*.dwo")
        os.mkdir("elsewhere")
        dwo.rename("elsewhere/dwo")
        dwo.symlink_to("elsewhere/dwo")
        self.assertEqual(self.folded(), {"app;outer;middle;innermost": 1000})
        os.chmod("elsewhere", 0o777)
        self.assertEqual(self.folded(), {"app;outer": 1000})
        self.assertIn("another user could replace it", self.said)
        opened = self.fifo(dwo)
        self.assertEqual(self.folded(), {"app;outer": 1000})
        self.assertFalse(opened())

    def test_a_file_that_is_swapped_between_check_and_open(self):
        self.program("calls.c")
        output("gcc", "-shared", "-fPIC", FIXTURES / "meddle.c", "-o", "meddle.so")
        opened = self.fifo("replacement")
        environment = {**os.environ, "LD_PRELOAD": "./meddle.so", "SWAP": "program"}
        self.assertEqual(self.folded(env=environment), {"app;outer;middle;innermost": 1000})
        self.assertTrue(Path("program").is_fifo())
        self.assertFalse(opened())

    def test_a_file_that_is_emptied_while_it_is_mapped(self):
        self.program("calls.c")
        output("gcc", "-shared", "-fPIC", FIXTURES / "meddle.c", "-o", "meddle.so")
        environment = {**os.environ, "LD_PRELOAD": "./meddle.so", "TRUNCATE": "program"}
        self.assertEqual(self.folded(env=environment), {"app;[program]": 1000})
        self.assertIn("a binary was cut short while it was read", self.said)


class JitMaps(Trap):
    def setUp(self):
        super().setUp()
        self.start()
        self.add("main;leaf")

    def test_a_fifo_or_a_link_to_one(self):
        for path in MAP, "root/tmp/fifo":
            opened = self.fifo(path)
            if path != MAP:
                os.remove(MAP)
                os.symlink("fifo", MAP)
            self.assertEqual(self.folded(), {"app;[JIT];[JIT]": 1000})
            self.assertIn("is not a regular file", self.said)
            self.assertFalse(opened())

    def test_a_link_into_proc(self):
        os.remove(MAP)
        os.symlink("/proc/self/environ", MAP)
        environment = {"A": "\n10000 1000 secret\n", "HOME": os.environ["HOME"]}
        self.assertEqual(self.folded(env=environment), {"app;[JIT];[JIT]": 1000})

    def test_a_link_is_followed_only_if_it_is_ours(self):
        os.rename(MAP, "root/tmp/real")
        os.symlink("real", MAP)
        self.assertEqual(self.folded(), {"app;main;leaf": 1000})
        # Only root can give a link away.
        if not os.geteuid():
            os.lchown(MAP, NOBODY, NOBODY)
            self.assertEqual(self.folded(), {"app;[JIT];[JIT]": 1000})
            self.assertIn("another user's link", self.said)

    def test_a_terabyte_of_hole(self):
        content = Path(MAP).read_bytes()
        with open(MAP, "wb") as file:
            file.seek(2**39)
            file.write(b"\n" + content)
            file.truncate(2**40)
        self.assertEqual(self.folded(preexec_fn=limit_memory), {"app;main;leaf": 1000})
