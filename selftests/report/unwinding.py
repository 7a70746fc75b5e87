# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Callers that the kernel's walk of frame pointers does not give."""

import os
import random
import struct
from pathlib import Path

from common import Case, build_id_of, compile_fixture, output
from perfdata import (BRANCHES, CALL_STACK, CUT_DEPTH, CUT_FAULT, NO_USER_CHAIN, PID, REGS_USER,
                      STACK_USER, USUAL, Event, Recording, words)

# perf's registers, and which of them is the pc.
REGISTERS = {"x86_64": (24, 8), "aarch64": (33, 32)}


class Dwarf(Case):
    def setUp(self):
        super().setUp()
        compile_fixture("snapshot.c", "-D_GNU_SOURCE", "-fomit-frame-pointer", "-fno-ipa-cp",
                        "-fno-optimize-sibling-calls")
        self.snapshot()

    def snapshot(self, *arguments):
        output("./program", *arguments)
        count, pc = REGISTERS[os.uname().machine]
        self.registers = struct.unpack_from(f"<{count}Q", Path("registers").read_bytes())
        self.pc, self.stack = self.registers[pc], Path("stack").read_bytes()
        self.options = ["--no-inline"]
        self.recording = Recording(Event(fields=USUAL | REGS_USER | STACK_USER,
                                         registers=2**count - 1))
        self.recording.comm("app")
        for line in Path("maps").read_text().splitlines():
            span, access, offset, _, _, *path = line.split(maxsplit=5)
            start, end = (int(address, 16) for address in span.split("-"))
            if "x" in access and path and path[0][0] == "/":
                self.recording.mmap(path[0], start, end - start, int(offset, 16),
                                    build_id=build_id_of(path[0]))

    def unwound(self, stack):
        self.recording.sample([self.pc], registers=self.registers, stack=stack)
        (frames,) = self.folded()
        return frames

    def test_through_a_signal_and_the_c_library_to_the_entry_point(self):
        self.assertRegex(self.unwound(self.stack),
                         r"^app;_start;__libc_start_main;[^;]+;main;sort_some;[^;]*qsort.*;"
                         r"compare;(.*raise;.*)?take_sample$")
        self.assertNotIn("cut", self.said)

    def test_a_stack_larger_than_its_copy_is_marked(self):
        self.assertRegex(self.unwound(self.stack[:-256]), r"^app;\[cut: beyond the copy\];.*compare")
        self.assertIn("--call-graph dwarf,32768", self.said)

    def test_a_coroutines_stack_is_whole(self):
        self.snapshot("coroutine")
        self.assertEqual(self.unwound(self.stack), "app;coroutine;take_sample")
        self.assertEqual(self.said, "")

    def test_a_walk_of_a_coroutines_frame_pointers_is_whole(self):
        self.snapshot("coroutine")
        libc = next(line for line in Path("maps").read_text().splitlines() if " r-xp " in line and "libc" in line)
        start, end = (int(address, 16) for address in libc.split()[0].split("-"))
        # Of the C library's addresses on that stack, the outermost is what makecontext() put there.
        stub = [w for (w,) in struct.iter_unpack("<Q", self.stack) if start <= w < end][-1]
        for outermost, frames in (stub, "app;take_sample"), (stub + 8, r"app;\[cut: unreadable\];.+"):
            self.recording.sample([self.pc, outermost, CUT_FAULT], registers=self.registers)
            (found,) = self.folded()
            self.assertRegex(found, f"^{frames}$")
            self.recording.records.pop()

    def test_a_signal_stack_is_not_cured_by_a_larger_copy(self):
        if os.uname().machine != "x86_64":
            self.skipTest("unwind tables for the return from a signal")
        self.snapshot("altstack")
        self.assertRegex(self.unwound(self.stack), r"^app;\[cut: on another stack\];.*take_sample$")
        self.assertRegex(self.said, "sigaltstack.*record with -g")

    def test_garbage_ends_in_a_mark(self):
        self.assertEqual(self.unwound(random.Random(1).randbytes(4096)),
                         "app;[cut: cannot unwind];take_sample")


class Dwarf32(Case):
    def test_x86(self):
        program = compile_fixture("frames32.S", "-m32", "-nostdlib", "-static", "-Wl,--eh-frame-hdr",
                                  compiler="x86_64-linux-gnu-gcc")
        program.base = 0
        recording = self.start_with(program, Event(fields=USUAL | REGS_USER | STACK_USER,
                                                   registers=2**16 - 1, flags=NO_USER_CHAIN),
                                    arch="x86_64")
        sp, pc = 0xffff8000, program["inner"]
        stack = struct.pack("<6I", 7, program.at("inner") - 1, 7, 7, 0, program.at("outer") - 1)
        recording.sample([pc], abi=1, registers=[0] * 6 + [sp + 16, sp, pc] + [0] * 7, stack=stack)
        self.assertEqual(self.folded(), {"app;_start;outer;inner": 1000})
        self.assertEqual(self.said, "")


class Chains(Case):
    def is_cut(self, depth, kernel=0, mark=(), deeper=0, version=None, **event):
        self.start(Event(**event), version=version)
        address = self.with_kernel("f")["f"]
        if deeper:
            self.add(["main"] * deeper, 0)
        self.recording.sample([*self.chain(["leaf"] * depth), *mark], [address] * kernel)
        (stack,) = (stack for stack in self.folded() if "leaf" in stack)
        return stack.count("[cut: too deep]")

    def test_one_that_reaches_the_limit_of_the_kernels_perf_is_marked(self):
        self.assertEqual([self.is_cut(126), self.is_cut(127), self.is_cut(120, kernel=7)], [0, 1, 1])
        self.assertIn("fp,512, after `sysctl kernel.perf_event_max_stack=512`", self.said)
        self.assertEqual([self.is_cut(depth, max_stack=200) for depth in (127, 200)], [0, 1])
        self.assertEqual(self.is_cut(127, deeper=150), 0)

    def test_the_module_marks_its_own(self):
        self.assertEqual(self.is_cut(127, version="pmutap, on its module"), 0)
        self.assertEqual([self.is_cut(depth, mark=[CUT_DEPTH]) for depth in (126, 127)], [1, 1])

    def test_calls_that_the_cpu_remembered(self):
        self.start(Event(fields=USUAL | BRANCHES, branch_type=CALL_STACK, flags=NO_USER_CHAIN))
        at, kernel = self.addresses, self.with_kernel("f")
        calls = [(at["work"], at["leaf"]), (at["main"], at["work"])]
        self.add("leaf", 1, calls=calls)
        self.add("leaf", 2, calls=calls, kernel=[kernel["f"]])
        self.add("main", 4)
        self.assertEqual(self.folded(), {"app;main;work;leaf": 1, "app;main;work;leaf;f": 2, "app;main": 4})
        self.assertEqual(self.said, "")


class Deferred(Case):
    def setUp(self):
        super().setUp()
        self.start().fork(PID, 101)
        self.kernel = self.with_kernel("read", "copy")

    def in_kernel(self, path, period, **how):
        self.recording.sample(kernel=[self.kernel[name] for name in reversed(path.split(";"))],
                              period=period, **how)

    def test_each_sample_gets_the_frames_of_its_thread_and_cookie(self):
        self.in_kernel("read;copy", 1, cookie=7)
        self.in_kernel("read", 2, cookie=7, tid=101)
        self.in_kernel("read", 4, cookie=7)
        self.recording.deferred(7, self.chain("main;left"), tid=101)
        self.recording.deferred(7, [self.addresses["leaf"], self.addresses["work"]])
        self.in_kernel("read", 8, cookie=7)
        self.add("right", 16, cookie=8)
        self.recording.deferred(8, self.chain("main;right"))
        self.assertEqual(self.folded(), {"app;main;leaf;read;copy": 1, "app;main;left;read": 2,
                                         "app;main;leaf;read": 12, "app;main;right": 16})
        self.assertEqual(self.said, "")

    def test_frames_that_never_come_are_not_blamed_on_frame_pointers(self):
        self.in_kernel("read", 1, cookie=7)
        self.recording.deferred(8, self.chain("main;left"))
        self.add("leaf", 2, cookie=9)
        self.assertEqual(self.folded(), {"app;[cut: user frames missing];read": 1,
                                         "app;[cut: user frames missing];leaf": 2})
        self.assertRegex(self.said, r"^[^\n]*100% of stacks end in .*without defer\n$")


class PythonStubs(Case):
    def test_with_and_without_a_frame_pointer(self):
        fields = USUAL | REGS_USER | STACK_USER
        recording = self.start(Event(fields=fields, registers=2**24 - 1), arch="x86_64",
                               names=["main", "py::new", "py::old", "leaf"])
        main, new, old, leaf = (address + 1 for address in self.addresses.values())
        sp = 0x8000
        # Each return address follows a saved frame pointer, but in old's frame, padding.
        stack = words(sp + 32, old, 0xdead, new, 0, main)
        recording.sample([leaf], stack=stack, registers=[0] * 6 + [sp, sp, leaf] + [0] * 15)
        self.assertEqual(self.folded(), {"app;main;py::new;py::old;leaf": 1000})


class LinkRegister(Case):
    def setUp(self):
        super().setUp()
        self.program = compile_fixture("leaves.S", "-nostdlib", "-static", "-Wl,-e,outer",
                                       "-Wl,--eh-frame-hdr", compiler="aarch64-linux-gnu-gcc")

    def stack(self, *labels, link, signature=0, finished=True):
        recording = self.start_with(self.program, Event(fields=USUAL | REGS_USER, registers=1 << 30),
                                    arch="aarch64")
        recording.sample([self.program.at(label) for label in labels],
                         registers=[self.program.at(link) | signature])
        (frames,) = self.folded(data=recording.file(finished))
        return frames

    def test_a_frameless_leafs_caller_appears_once(self):
        for how in {}, {"signature": 0x2b << 48}, {"finished": False}:
            self.assertEqual(self.stack("frameless", "after_caller", link="after_call", **how),
                             "app;outer;caller;frameless")

    def test_at_every_instruction_of_a_function_with_a_frame(self):
        without, with_record = ["after_caller"], ["after_call", "after_caller"]
        for pc, walked, link in (("framed", without, "after_call"), ("saved", without, "after_call"),
                                 ("linked", with_record, "after_call"),
                                 ("called", with_record, "called"),
                                 ("restored", without, "after_call")):
            self.assertEqual(self.stack(pc, *walked, link=link), "app;outer;caller;framed", pc)

    def test_code_without_unwind_tables(self):
        self.assertEqual(self.stack("no_tables", "after_caller", link="after_call"),
                         "app;outer;caller;no_tables")
        self.assertEqual(self.stack("no_tables_called", "after_call", link="no_tables_called"),
                         "app;caller;no_tables")

    def test_dwarf_follows_signed_return_addresses(self):
        recording = self.start_with(self.program, Event(fields=USUAL | REGS_USER | STACK_USER,
                                                        registers=2**33 - 1), arch="aarch64")
        pc, signed = self.program.at("frameless"), 0x51 << 48
        recording.sample([pc], stack=words(0, self.program.at("after_call") | signed),
                         registers=[0] * 29 + [0x8000, self.program.at("called") | signed, 0x8000, pc])
        self.assertEqual(self.folded(), {"app;caller;framed;frameless": 1000})
