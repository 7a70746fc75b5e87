# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Callers that the kernel's walk of frame pointers does not give."""

import os
import random
import struct
from pathlib import Path

from common import Case, build_id_of, compile_fixture, output
from perfdata import REGS_USER, STACK_USER, USUAL, Event, Recording, words

# perf's registers, and which of them is the pc.
REGISTERS = {"x86_64": (24, 8), "aarch64": (33, 32)}


class Dwarf(Case):
    def setUp(self):
        super().setUp()
        compile_fixture("snapshot.c", "-D_GNU_SOURCE", "-fomit-frame-pointer", "-fno-ipa-cp",
                        "-fno-optimize-sibling-calls")
        output("./program")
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

    def test_garbage_ends_in_a_mark(self):
        self.assertEqual(self.unwound(random.Random(1).randbytes(4096)),
                         "app;[cut: cannot unwind];take_sample")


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
