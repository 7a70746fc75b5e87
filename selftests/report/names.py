# SPDX-License-Identifier: GPL-2.0-only
# guests: host timeout=600
"""Names and lines that are kept in another place or form than a symbol table and plain DWARF."""

import contextlib
import os
import re
import shutil
import socket
import struct
import subprocess
import time
import unittest
import zipfile
from http.client import HTTPConnection
from pathlib import Path

from common import FIXTURES, Binary, Case, compile_fixture, need, output
from perfdata import PID, ROUND, SECOND

NAMED = {"app;main;hidden": 1000}

GO = """package main

var sink int

//go:noinline
func crunch() {
\tsink++
}

func main() { crunch() }
"""


class Native(Case):
    def build(self, *flags, **how):
        self.program = compile_fixture("calls.c", *flags, **how)
        self.start_with(self.program).sample(self.program.chain("main;hidden"))

    def lines(self, **how):
        return self.rows("--no-children", "--sort", "line", **how)

    def test_go_without_symbols(self):
        need("go")
        self.write("plain/main.go", GO)
        self.write("cgo/main.go", GO.replace("\n\n", '\nimport "C"\n', 1))
        env = {**os.environ, "GOCACHE": f"{os.getcwd()}/go", "GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}
        for source, *flags in ["plain"], ["plain", "-buildmode=pie"], ["cgo"], ["cgo", "-buildmode=pie"]:
            output("go", "build", *flags, "-o", "app", f"{source}/main.go", env=env)
            program = Binary("app")
            output("strip", "app")
            self.start_with(program).sample([program.at("main.crunch"), program["main.main"] + 8])
            self.assertEqual(self.folded(), {"app;main.main;main.crunch": 1000}, (source, flags))
            self.assertEqual(self.lines()[0][1], "main.go:7", (source, flags))

    def test_mini_debug_info(self):
        self.build()
        output("objcopy", "--only-keep-debug", "program", "mini")
        output("objcopy", "-S", "-K", "hidden", "-K", "main", "mini")
        output("xz", "mini")
        output("objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", "program")
        self.assertEqual(self.folded(), NAMED)

    def test_sections_that_zstd_has_compressed(self):
        self.build()
        before = self.lines()
        self.assertRegex(before[0][1], r"calls.c:\d+")
        output("objcopy", "--compress-debug-sections=zstd", "program")
        self.assertEqual(self.lines(), before)

    def test_a_file_without_section_headers(self):
        for style in "gnu", "sysv":
            self.build("-rdynamic", f"-Wl,--hash-style={style}")
            data = bytearray(self.program.path.read_bytes())
            struct.pack_into("<Q", data, 0x28, 0)
            struct.pack_into("<HH", data, 0x3c, 0, 0)
            self.write("program", bytes(data))
            self.assertEqual(self.folded(), {f"app;main;program+{self.program.symbols['hidden']:#x}": 1000}, style)

    def test_libraries_inside_an_archive(self):
        libraries = [compile_fixture("calls.c", f"-Dhidden={name}", name=name) for name in ("one", "two")]
        with zipfile.ZipFile("app.zip", "w") as archive:
            for library in libraries:
                member = zipfile.ZipInfo(library.path.name)
                padding = -(archive.fp.tell() + 30 + len(member.filename) + 4) % 4096
                member.extra = struct.pack("<HH", 0xd935, padding) + bytes(padding)
                library.start = archive.fp.tell() + 30 + len(member.filename) + len(member.extra)
                archive.writestr(member, library.path.read_bytes())
        recording = self.start()
        self.options = []
        for number, library in enumerate(libraries):
            library.base += number << 24
            library.segment[0] += library.start
            library.map_into(recording, name=Path("app.zip").resolve(), build_id=b"")
            recording.sample(library.chain(f"main;{library.path.name}"))
            library.path.unlink()
        self.assertEqual(self.folded(), {"app;main;one": 1000, "app;main;two": 1000})

    def test_text_on_anonymous_pages(self):
        self.build()
        self.recording.mmap("//anon", self.program.base + self.program.segment[1], self.program.segment[2])
        self.recording.sample(self.program.chain("main;hidden"))
        self.assertEqual(self.folded(), {"app;main;hidden": 2000})

    def test_generated_code_where_a_library_was_is_not_that_library(self):
        self.build()
        library = Binary(shutil.copy("program", "library"), 0x7f0000000000)
        library.map_into(self.recording)
        self.recording.mmap("//anon", library.base + library.segment[1], library.segment[2])
        self.recording.sample(library.chain("hidden"))
        self.assertEqual(self.folded(), {**NAMED, "app;[JIT]": 1000})

    def test_the_signal_trampoline_and_the_frame_that_it_interrupted(self):
        if os.uname().machine != "x86_64":
            raise unittest.SkipTest("an x86-64 host")
        program = compile_fixture("calls.c", "-static")
        output("strip", "-N", "__restore_rt", "program")
        self.start_with(program).sample([program["hidden"], program.at("__restore_rt"), program.at("main")])
        self.assertEqual(self.folded(), {"app;main;__restore_rt;hidden": 1000})

    def pack_split_dwarf(self):
        need("llvm-dwp")
        output("gcc", "-O2", "-g", "-gdwarf-4", "-gsplit-dwarf", "-c", FIXTURES / "calls.c")
        output("gcc", "-Wl,--build-id", "calls.o", "-o", "program")
        program = Binary("program")
        recording = self.start_with(program)
        for offset in range(32):
            recording.sample([program.at("outer") + offset])
        loose = self.folded()
        output("llvm-dwp", "-e", "program", "-o", "program.dwp")
        os.unlink("calls.dwo")
        return loose

    def test_packed_split_dwarf_is_read_or_explained(self):
        loose = self.pack_split_dwarf()
        self.assertTrue(any(stack.count(";") > 1 for stack in loose), loose)
        if self.folded() != loose:
            self.assertIn("they are in a .dwp file, which elfutils reads only from 0.191 on", self.said)


class Debuginfod(Case):
    def setUp(self):
        super().setUp()
        self.program = compile_fixture("calls.c")
        self.start_with(self.program).sample(self.program.chain("main;hidden"))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.listener.close)
        self.port = self.listener.getsockname()[1]
        self.env = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{self.port}", "no_proxy": "127.0.0.1",
                    "DEBUGINFOD_CACHE_PATH": f"{os.getcwd()}/downloads"}

    def serve(self, directory):
        need("debuginfod")
        self.listener.close()
        with open("server.log", "w") as log:
            server = subprocess.Popen(["debuginfod", "-F", "-d", ":memory:", "-p", str(self.port), directory],
                                      stdout=log, stderr=log)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        for _ in range(1200):
            with contextlib.suppress(OSError), contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as client:
                client.request("GET", f"/buildid/{self.program.build_id.hex()}/debuginfo")
                if client.getresponse().status == 200:
                    return
            time.sleep(0.05)
        self.fail(Path("server.log").read_text())

    def test_it_gives_a_debug_file_and_a_missing_binary(self):
        self.write("served/program", self.program.path.read_bytes())
        output("strip", "program")
        self.serve("served")
        self.assertNotEqual(self.folded(), NAMED)
        self.assertEqual(self.folded(env=self.env), NAMED)
        os.unlink("program")
        self.assertEqual(self.folded(env=self.env), NAMED)

    def test_a_server_that_never_answers_is_given_up(self):
        output("strip", "program")
        self.assertEqual(len(self.folded(env={**self.env, "PMUTAP_DEBUGINFOD_TIME": "2s"})), 1)
        self.assertIn(f"debuginfod: asking http://127.0.0.1:{self.port}", self.said)
        self.assertIn("debuginfod has taken 2 s", self.said)


class Generated(Case):
    def begin(self):
        recording = self.start()
        self.options = []
        return recording

    def test_code_that_comes_late_names_the_samples_of_its_time(self):
        recording = self.begin()
        for second in 2, 4, 6:
            recording.sample([0x10009], time=second * SECOND, period=second)
            recording.records += [ROUND] * 2
        recording.code("old", 0x10000, 0x100, SECOND, lines=[(0, 1, "a.js"), (8, 2, ""), (16, 3, "")])
        recording.code("new", 0x10000, 0x100, 5 * SECOND)
        self.assertEqual(self.folded(), {"app;old": 6, "app;new": 6})
        self.assertIn(["50.00", "a.js:2"], self.rows("--no-children", "--sort", "line"))

    def test_a_map_on_this_machine_does_not_overrule_the_recording(self):
        self.start().code("kept", 0x10000, 0x10)
        self.add("main")
        self.add("work")
        self.assertEqual(self.folded(), {"app;kept": 1000, "app;[JIT]": 1000})
        self.assertIn(f"process {PID} had not listed all of its generated code", self.said)
        self.rows("--sort", "line")
        self.assertIn("generated code without lines: only a jitdump file has them", self.said)

    def test_a_label_that_does_not_fit_keeps_the_functions_own_name(self):
        names = {"std::vector<std::pair<int, int> >::push_back": "push_back",
                 "java.lang.String java.lang.Object.toString(java.lang.Object)": "toString(java.lang.Object)",
                 "(anonymous namespace)::Table::operator()": "operator()",
                 "example.com/store.(*Table).Find.func1": "Find.func1",
                 "<alloc::vec::Vec<T> as core::ops::Drop>::drop": "drop",
                 "Outer.<locals>.inner (some.module.py)": "inner (some.module.py)",
                 "JS:*crunch /srv/app/index.js:1:16": "*crunch /srv/app/index.js:1:16",
                 "do_the_work_of_this_function.constprop.0": "do_the_work_of_this_function.constprop.0"}
        self.start(names=["main", *names])
        self.add("main", period=100000)
        for name in names:
            self.add([name], period=3000)
        labels = re.findall(r'y="12.5">([^<]*)</text>', self.pmutap("export", "--format", "svg", "-o", "-"))
        self.assertLessEqual(set(names.values()), set(labels))


class Python(Case):
    def setUp(self):
        super().setUp()
        self.python = compile_fixture("calls.c", "-Dhidden=_PyEval_EvalFrameDefault", name="python3")
        self.library = Binary(compile_fixture("calls.c", name="library").path, 0x7f0000000000)
        self.library.map_into(self.start_with(self.python))
        for number, name in enumerate(("<module>", "outer", "inner"), 1):
            self.recording.python_line(number, name, "/gone/a.py", 10 * number, number)

    def stack(self, native, python, *options, **how):
        """NATIVE has L for the loop, I for the interpreter's other code and x for a library, outermost first."""
        addresses = {"L": self.python["_PyEval_EvalFrameDefault"], "I": self.python["main"], "x": self.library["main"]}
        self.recording.sample([addresses[letter] for letter in reversed(native)], python=python, **how)
        stack, = self.folded("--no-inline", *options)
        self.recording.records.pop()
        return stack.removeprefix("app;").replace(" (a.py)", "").replace("_PyEval_EvalFrameDefault", "L")

    def test_runs_take_the_places_of_the_loop(self):
        runs = [[3], [2, 1]]
        self.assertEqual(self.stack("ILxILI", runs), "<module>;outer;main;inner")
        self.assertEqual(self.stack("ILxILI", runs, "--python", "only"), "<module>;outer;inner")
        self.assertEqual(self.stack("LxL", runs, "--python", "all"), "L;<module>;outer;main;L;inner")

    def test_a_loop_that_has_no_frames_yet(self):
        self.assertEqual(self.stack("LxL", [[2, 1]]), "<module>;outer;main")

    def test_no_frame_is_lost_where_the_native_stack_does_not_match(self):
        self.assertEqual(self.stack("Ix", [[3], [2, 1]]), "<module>;outer;inner;main")
        self.assertEqual(self.stack("x", [[3], [2, 1]]), "<module>;outer;inner;main")
        self.assertEqual(self.stack("LxL", [[3]], python_flags=1), "main;[cut: too deep];inner")

    def test_a_lost_name_is_marked_and_explained(self):
        self.assertEqual(self.stack("L", [[0, 1]]), "<module>;[Python function]")
        self.assertIn("100% of stacks have a [Python function]", self.said)

    def test_time_outside_python_still_adds_up(self):
        self.assertEqual(self.stack("Ix", [], "--python", "only"), "[outside Python]")

    def test_a_recording_without_python_says_so(self):
        self.stack("Ix", [], "--python", "only")
        self.assertIn("100% of stacks have no Python frames", self.said)

    def test_a_package_is_named_by_its_directory(self):
        self.recording.python_line(4, "match", "/lib/re/__init__.py", 5, 4)
        self.assertEqual(self.stack("L", [[4]]), "match (re/__init__.py)")

    def test_a_function_that_an_edit_has_moved_is_one_row_of_a_difference(self):
        self.recording.sample([self.python["main"]], python=[[3]])
        self.write("before.data", self.recording.file())
        self.start_with(self.python).python_line(3, "inner", "/gone/a.py", 31, 4)
        self.recording.sample([self.python["main"]], python=[[3]])
        self.assertEqual([row[-1] for row in self.rows("--diff", "before.data", "--python", "only")], ["inner (a.py)"])

    def test_functions_of_one_name_stay_apart(self):
        self.recording.python_line(4, "inner", "/gone/a.py", 77, 70)
        self.assertEqual(self.stack("L", [[4, 3]]), "inner (a.py:3);inner (a.py:70)")
