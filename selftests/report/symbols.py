# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Addresses get the right names, or none and a reason."""

import os
import re
import shutil
from pathlib import Path

from common import FIXTURES, Binary, Case, compile_fixture, output
from perfdata import KERNEL, PID, USER, Recording, build_id_record

NAMED = {"app;main;hidden": 1000}


def line_of(comment):
    lines = (FIXTURES / "calls.c").read_text().splitlines()
    return next(f"calls.c:{n}" for n, line in enumerate(lines, 1) if f"/* {comment} */" in line)


class Files(Case):
    def build(self, *flags):
        self.program = compile_fixture("calls.c", *flags)
        self.start_with(self.program).sample(self.program.chain("main;hidden"))

    def test_programs_of_each_kind(self):
        for flag in "-pie", "-no-pie", "-static", "-Wl,-z,noseparate-code":
            self.build(flag)
            self.assertEqual(self.folded(), NAMED, flag)

    def test_a_rebuilt_binary_never_lends_its_names(self):
        self.build()
        original = self.program.path.read_bytes()
        compile_fixture("calls.c", "-Dhidden=wrong")
        self.assertEqual(self.folded(), {"app;[program];[program]": 1000})
        self.assertIn(f"was rebuilt after the recording, which has build id "
                      f"{self.program.build_id.hex()}", self.said)
        self.cache(self.program.build_id, "elf", original)
        self.assertEqual(self.folded(), NAMED)
        self.assertEqual(self.said, "")

    def test_without_a_build_id_its_age_gives_it_away(self):
        self.build("-Wl,--build-id=none")
        self.assertEqual(self.folded(), NAMED)
        self.write("old.data", self.recording.file())
        os.utime("old.data", (1000, 1000))
        self.assertEqual(self.folded("-i", "old.data"), {"app;[program];[program]": 1000})
        self.assertIn("changed after the recording", self.said)

    def test_two_builds_under_one_path_stay_apart(self):
        self.options, self.recording = [], Recording()
        for pid, name in (1, "first"), (2, "second"):
            program = compile_fixture("calls.c", f"-Dhidden={name}")
            self.cache(program.build_id, "elf", program.path.read_bytes())
            self.recording.records.append(build_id_record("/app", program.build_id))
            program.map_into(self.recording, name="/app", build_id=b"", pid=pid)
            self.recording.sample([program[name]], pid=pid)
        self.assertEqual(self.folded(), {":1;first": 1000, ":2;second": 1000})

    def test_another_machines_files_come_from_symfs(self):
        self.build()
        self.program.map_into(self.recording, name="/opt/guest/app", build_id=b"", time=2)
        self.recording.records.pop(1)
        self.recording.build_ids.append(("/opt/guest/app", self.program.build_id, USER))
        self.assertEqual(self.folded(), {"app;[app];[app]": 1000})
        self.assertRegex(self.said, "100% of self time has no name: /opt/guest/app is not.*--symfs")
        self.write("guest/opt/guest/app", self.program.path.read_bytes())
        self.assertEqual(self.folded("--symfs", "guest"), NAMED)

    def test_a_stripped_program_still_has_main_and_whole_functions(self):
        self.build()
        self.recording.sample([self.program["hidden"] + 4, self.program["main"]])
        output("strip", "program")
        self.assertEqual(self.folded(),
                         {f"app;main;program+{self.program.symbols['hidden']:#x}": 2000})
        self.assertRegex(self.said, "program is stripped; install the debug packages")

    def split_debug(self):
        output("objcopy", "--only-keep-debug", "--compress-debug-sections", "program", "app.debug")
        output("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "program")
        content = Path("app.debug").read_bytes()
        os.remove("app.debug")
        return content

    def test_debug_file_by_build_id(self):
        self.build()
        name = self.program.build_id.hex()
        self.write(f"root/usr/lib/debug/.build-id/{name[:2]}/{name[2:]}.debug", self.split_debug())
        self.assertEqual(self.folded("--symfs", "root"), NAMED)
        self.assertRegex(self.rows("--symfs", "root", "-s", "line")[0][-1], r"^calls\.c:\d+$")

    def test_debug_file_by_link_must_match(self):
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            self.build(flag)
            debug = self.split_debug()
            compile_fixture("calls.c", flag, "-Dhidden=wrong", name="app.debug")
            self.assertNotRegex(str(self.folded()), "wrong|hidden")
            self.write(".debug/app.debug", debug)
            self.assertEqual(self.folded(), NAMED)
            shutil.rmtree(".debug")

    def test_stubs_are_named_for_their_target(self):
        self.build()
        stub = re.search(r"(\w+) <puts@plt>:", output("objdump", "-d", "program"))[1]
        self.recording.sample([self.program.base + int(stub, 16)])
        self.assertIn("app;puts@plt", self.folded())

    def test_only_regular_files_are_opened(self):
        self.build()
        os.remove("program")
        os.mkfifo("program")
        self.assertEqual(self.folded(), {"app;[program];[program]": 1000})

    def test_broken_walks_are_explained(self):
        self.build()
        for _ in range(9):
            self.recording.sample([self.program["hidden"], 0x1234])
        self.assertEqual(self.folded()["app;[unknown];hidden"], 9000)
        self.assertRegex(self.said, "90% of stacks have a caller in no mapping.*pmutap record -g.*dwarf")

    def test_the_vdso_comes_from_the_cache(self):
        vdso = compile_fixture("calls.c", "-shared", "-fPIC")
        self.cache(vdso.build_id, "vdso", vdso.path.read_bytes())
        recording = self.start()
        recording.mmap("[vdso]", vdso.base, 0x4000, offset=vdso.base, build_id=vdso.build_id)
        recording.sample([vdso["hidden"]])
        self.assertEqual(self.rows(), [["100.00", "100.00", "[vdso]", "hidden"]])


class Namesakes(Case):
    def test_overloads_get_their_parameters(self):
        program = compile_fixture("namesakes.cc", compiler="g++")
        self.start_with(program)
        for symbol, period in ("_Z3puti", 75), ("_Z3putd", 25), ("_Z3geti", 1):
            self.recording.sample([program[symbol], program["main"]], period=period)
        self.assertEqual(self.folded(), {"app;main;put(int)": 75, "app;main;put(double)": 25,
                                         "app;main;get": 1})
        self.refused(r"2 functions fit 'put'.*\n +put\(", "--callers", "put")
        self.write("both.data", self.recording.file())
        self.start_with(program).sample([program["_Z3puti"], program["main"]], period=70)
        self.assertEqual([row[3:] for row in self.rows("--diff", "both.data", "-s", "function")][:2],
                         [["-25", "-100.00", "put(double)"], ["-5", "-6.67", "put(int)"]])

    def test_local_functions_get_their_file_and_then_their_address(self):
        for n, path in enumerate(("a.c", "x/b.c", "y/b.c")):
            self.write(path, f"static int init(void) {{ return {n}; }} void *use{n} = init;")
        program = compile_fixture("calls.c", "a.c", "x/b.c", "y/b.c")
        starts = [int(at, 16) for at in re.findall(r"(\w+) t init\n", output("nm", "-n", "program"))]
        self.start_with(program)
        for period, start in enumerate(starts, 1):
            self.recording.sample([program.base + start], period=period)
        self.assertEqual(self.folded(), {"app;init (a.c)": 1, f"app;init (b.c) ({starts[1]:#x})": 2,
                                         f"app;init (b.c) ({starts[2]:#x})": 3})

    def test_files_of_one_name_get_their_paths(self):
        self.start()
        for n, (path, build) in enumerate((("/a/lib", b"a"), ("/b/lib", b"b"), ("/a/z", b"z"), ("/b/z", b"z"))):
            self.recording.mmap(path, 2**32 * (n + 1), 4096, build_id=build * 20)
            self.recording.sample([2**32 * (n + 1)], period=1)
        self.assertEqual(self.folded(), {"app;[/a/lib]": 1, "app;[/b/lib]": 1, "app;[z]": 2})

    def test_a_symbol_without_a_size_lends_its_name_only_to_its_own_code(self):
        library = compile_fixture("unsized.S", "-shared")
        self.start_with(library).sample([library.at("bare")], period=1)
        for period, name in enumerate(("hidden", "described", "after_described", "nameless",
                                       "after_nameless"), 1):
            self.recording.sample([library.at(name) + 8], period=2**period)
        self.assertEqual(len(self.folded()), 6)
        for how in "--discard-all", "--strip-all":
            output("strip", how, "program")
            self.assertEqual(self.folded(), {
                "app;bare": 1, "app;described": 4, f"app;program+{library.symbols['nameless']:#x}": 16,
                "app;[program]": 2 + 8 + 32})

    def test_a_32_bit_process_has_another_vdso(self):
        vdso = compile_fixture("calls.c", "-shared", "-fPIC")
        self.cache(vdso.build_id, "vdso", vdso.path.read_bytes())
        self.start().build_ids.append(("[vdso]", vdso.build_id, USER))
        self.recording.mmap("[vdso]", 0xf7f00000, 0x4000)
        self.recording.sample([0xf7f00000 + vdso.symbols["hidden"]])
        self.assertEqual(self.folded(), {"app;[vdso32]": 1000})

    def test_a_difference_matches_builds_of_different_names(self):
        for name, clone, period in ("app-1", "hidden.isra.0", 30), ("app-2", "hidden.constprop.1", 20):
            compile_fixture("calls.c", name=name)
            output("objcopy", f"--redefine-sym=hidden={clone}", name)
            program = Binary(name)
            self.start_with(program).comm(name)
            self.recording.sample([program[clone], program["main"]], period=period)
            self.write(f"{name}.data", self.recording.file())
        self.assertEqual(self.rows("--diff", "app-1.data", "-s", "command,file,function"),
                         [["100.00", "100.00", "+0.00", "-10", "-33.33", "app-2", "app-2", "hidden"]])
        self.assertIn("taking app-1 for an earlier build of app-2", self.said)

    def test_a_difference_does_not_match_unrelated_programs(self):
        for shared, own in ("main", []), ("runtime.mallocgc", []), ("parse", ["outer"]):
            for name in "one", "other":
                compile_fixture("calls.c", name=name)
                output("objcopy", "--redefine-sym=hidden=" + ("unused" if shared == "main" else shared), name)
                program = Binary(name)
                self.start_with(program).sample([program[shared], program["main"]])
                for function in own * (name == "one"):
                    self.recording.sample([program[function]])
                self.write(f"{name}.data", self.recording.file())
            with self.subTest(shared):
                self.rows("--diff", "one.data", "--inline")
                self.assertNotIn("earlier build", self.said)


class Sources(Case):
    def test_inlined_frames_and_lines(self):
        for compiler, *flags in ("gcc",), ("gcc", "-gdwarf-4"), ("gcc", "-gsplit-dwarf"), ("clang",):
            with self.subTest(compiler=compiler, flags=flags):
                program = compile_fixture("calls.c", *flags, compiler=compiler)
                self.start_with(program).sample([program["outer"]])
                self.assertEqual(self.folded(), {"app;outer;middle;innermost": 1000})
                self.assertEqual(self.folded("--no-inline"), {"app;outer": 1000})
                self.assertEqual(self.rows("-s", "function,line"),
                                 [["100.00", "100.00", "outer", line_of("in innermost")]])
                self.assertEqual([row[2:] for row in self.rows("--inline", "-s", "function,line")],
                                 [[f, line_of(f"in {f}")] for f in ("innermost", "middle", "outer")])

    def test_missing_lines_are_explained_when_they_are_wanted(self):
        program = compile_fixture("calls.c", "-g0")
        self.start_with(program).sample(program.chain("main;hidden"))
        self.assertEqual(self.rows("-s", "line")[0][-1], "hidden")
        self.assertIn("100% of self time has a function but no source line: rebuild with -g", self.said)
        self.rows()
        self.assertEqual(self.said, "")

    def test_an_interpreter_that_hides_its_functions_is_explained(self):
        loop = "_PyEval_EvalFrameDefault"
        python = compile_fixture("calls.c", f"-Dhidden={loop}")
        python.map_into(self.start())
        self.recording.sample([python[loop], python["main"]])
        self.recording.sample([python[loop], self.addresses["work"] + 1, python["main"]])
        self.rows()
        self.assertRegex(self.said, "50% of stacks show Python's interpreter.*-X perf")

    def test_inlined_functions_without_a_symbol_keep_their_scopes(self):
        program = compile_fixture("scopes.cc", compiler="g++")
        self.start_with(program).sample([program["local_class"]])
        self.recording.sample([program["lambdas"]])
        outer, inner = (f"lambdas::{{lambda at line {line}}}::operator()" for line in (27, 26))
        self.assertEqual(self.folded(), {
            "app;local_class;shop::(anonymous namespace)::Cart<int>::add": 1000,
            f"app;lambdas;{outer};{inner}": 1000})

    def test_cxx_and_rust_names(self):
        names = {
            "_ZN4shop4CartIiE3addERKi": "shop::Cart<int>::add",
            "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE": "core::ptr::drop_in_place<u8>",
            "_RNvNtCs1234_7mycrate5parse5token": "mycrate::parse::token",
            "_Znonsense": "_Znonsense"}
        compile_fixture("calls.c")
        for mangled, plain in names.items():
            output("objcopy", f"--redefine-sym=hidden={mangled}", "program", "renamed")
            program = Binary("renamed")
            self.start_with(program).sample([program[mangled]])
            self.assertEqual(self.folded(), {f"app;{plain}": 1000})
            self.assertEqual(self.folded("--no-demangle"), {f"app;{mangled}": 1000})


class Kernel(Case):
    TEXT, MODULE, ID = 0xffffffff81000000, 0xffffffffc0200000, b"\x12" * 20

    def listing(self, text, module):
        return (f"{text:x} T _text\n{text + 0x100:x} T do_read\n{text + 0x200:x} t copy_page\n"
                f"{text + 0x200:x} T __sched_text_start\n"
                f"{text + 0x300:x} T _etext\n{text + 0x400:x} D jiffies\n"
                f"{module + 0x80:x} t mod_poll\t[my_mod]\n{module + 0x10:x} t mod_open\t[my_mod]\n")

    def setUp(self):
        super().setUp()
        recording = self.start()
        recording.build_ids.append(("[kernel.kallsyms]", self.ID, KERNEL))
        recording.kernel_mmap("[kernel.kallsyms]_text", self.TEXT, 0x1000, self.TEXT)
        recording.kernel_mmap("/lib/modules/6.1/my-mod.ko.xz", self.MODULE, 0x4000)
        self.add("main", kernel=[self.TEXT + 0x210, self.MODULE + 0x90, self.TEXT + 0x110])

    def test_a_list_from_another_boot_is_relocated(self):
        for text, module in (self.TEXT, self.MODULE), (self.TEXT + 2**24, self.MODULE + 0x1000):
            self.cache(self.ID, "kallsyms", self.listing(text, module))
            self.assertEqual(self.folded(), {"app;main;do_read;mod_poll;copy_page": 1000})
        self.assertIn(["0.00", "100.00", "[my_mod]", "mod_poll"], self.rows())

    def test_the_running_kernel_lends_no_names_to_another(self):
        nameless = {"app;main;[kernel.kallsyms];[my_mod];[kernel.kallsyms]": 1000}
        self.assertEqual(self.folded(), nameless)
        self.assertIn("--kallsyms FILE", self.said)
        self.write("hidden", re.sub(r"(?m)^\w+", "0" * 16, self.listing(self.TEXT, self.MODULE)))
        self.assertEqual(self.folded("--kallsyms", "hidden"), nameless)

    def test_a_list_can_be_given_and_ends_with_the_text(self):
        self.write("list", self.listing(self.TEXT, self.MODULE))
        self.add("main", 1, kernel=[self.TEXT + 0x310])
        self.assertEqual(self.folded("--kallsyms", "list"), {
            "app;main;do_read;mod_poll;copy_page": 1000, "app;main;[kernel.kallsyms]": 1})

    def test_vmlinux_gives_names_and_inlined_frames(self):
        image = compile_fixture("calls.c")
        recording = self.start()
        recording.build_ids.append(("[kernel.kallsyms]", image.build_id, KERNEL))
        recording.kernel_mmap("[kernel.kallsyms]main", self.TEXT, 0x1000, self.TEXT)
        recording.sample(kernel=[self.TEXT + image["outer"] - image.at("main")])
        self.assertEqual(self.folded("-k", "program"), {"app;outer;middle;innermost": 1000})
        compile_fixture("calls.c", "-O1")
        self.assertEqual(self.folded("-k", "program"), {"app;[kernel.kallsyms]": 1000})
        self.assertIn("not the recorded kernel", self.said)


class JitMaps(Case):
    def name_at(self, address, content):
        self.start().sample([address, address + 1])
        self.write(f"root/tmp/perf-{PID}.map", content)
        return self.rows()[0][-1]

    def test_as_runtimes_write_them(self):
        for line, name in (
                ("10000 2a0 JS:*parse /srv/my app/a.js:1:15\n", "JS:*parse /srv/my app/a.js:1:15"),
                ("0x0000000000010000 0x00000000000002a0 int A.f(int, long)\n", "int A.f(int, long)"),
                ("10000 2a0 py::Cart.add:/srv/café.py\n", "py::Cart.add:/srv/café.py"),
                ("0000000000010000 2A0 void [App] P::Main()[Tier1]\r\n", "void [App] P::Main()[Tier1]"),
                ("\ufeff  10000\t2a0  \"quoted\" \n\n", '"quoted"'),
                ("20000 10 later\n10000 2a0 unterminated", "unterminated")):
            self.assertEqual(self.name_at(0x1029f, line), name)
            self.assertEqual(self.said, "")
            self.assertEqual(self.name_at(0x102a0, line), "[JIT]")

    def test_each_kind_of_line_end(self):
        for end in "\n", "\r\n", "\r":
            content = end.join(("10000 10 first", "", "10010 10 second", "junk", "10020 10 last", ""))
            self.assertEqual([self.name_at(at, content) for at in (0x10000, 0x10010, 0x10020)],
                             ["first", "second", "last"])
            self.assertIn("line 4 is not", self.said)

    def test_the_hole_in_a_map_that_was_emptied_while_in_use_is_named(self):
        self.assertEqual(self.name_at(0x10010, "\0\0\00010000 10 lost\n10010 10 kept\n"), "kept")
        self.assertIn("line 1 is not", self.said)
        self.assertEqual(self.name_at(0x10000, "10000 10 before\0\00010010 10 lost\n"), "before")
        self.assertIn("line 1 is not", self.said)

    def test_code_that_replaces_other_code_wins(self):
        content = "10000 300 old\n10100 100 new\n10100 0 empty\n"
        self.assertEqual([self.name_at(at, content) for at in (0x100ff, 0x10100, 0x10200)],
                         ["old", "new", "old"])

    def test_bad_lines_are_named_and_skipped(self):
        content = "10000 10 good\n10000,10,comma\n10000 -1 minus\n10000 ffffffffffffffff wraps\n"
        self.assertEqual(self.name_at(0x10000, content), "good")
        self.assertIn("perf-100.map: line 2 is not", self.said)

    def test_a_missing_map_says_how_to_get_one(self):
        self.start().sample([0x10000])
        os.remove(f"root/tmp/perf-{PID}.map")
        self.assertEqual(self.folded(), {"app;[JIT]": 1000})
        self.assertRegex(self.said, "no root/tmp/perf-100.map.*--perf-basic-prof")

    def test_a_child_has_its_own_map_before_its_parents(self):
        self.start().fork(200)
        self.write("root/tmp/perf-200.map", f"{self.addresses['leaf']:x} 100 own\n")
        self.add("main;leaf", pid=200)
        self.assertEqual(self.folded(), {"app;main;own": 1000})
