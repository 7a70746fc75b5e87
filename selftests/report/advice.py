# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""A warning gives the share that the user sees, and a cure that has not been tried already."""

from common import Case, compile_fixture
from perfdata import (BLOCKED, CALLCHAIN, CUT_FAULT, IDENTIFIER, NO_USER_CHAIN, REGS_USER, RUNNING,
                      STACK_USER, USUAL, WEIGHT, Event, words)

DWARF = dict(fields=USUAL | REGS_USER | STACK_USER, registers=2**24 - 1, flags=NO_USER_CHAIN)


class Names(Case):
    def test_the_share_is_that_of_self_time_however_deep_the_stacks(self):
        self.start().mmap("/gone.so", 2**32, 4096)
        self.recording.sample([2**32, *self.chain("work") * 100], period=63)
        for _ in range(37):
            self.add("main;leaf", 1)
        self.rows()
        self.assertRegex(self.said, r"^[^\n]* 63% of self time has no name: root/gone.so is missing")

    def test_a_small_share_is_not_zero(self):
        program = compile_fixture("calls.c")
        program.map_into(self.start(), build_id=b"old" * 4)
        self.write(f"root/{program.path}", program.path.read_bytes())
        self.recording.sample([program["main"]], period=1)
        self.add("main;leaf")
        self.rows()
        self.assertRegex(self.said, "under 1% of self time has no name: .* is not the recorded build")

    def test_frame_pointers_are_not_blamed_without_a_walk(self):
        for event in Event(fields=USUAL & ~CALLCHAIN), Event(flags=NO_USER_CHAIN):
            self.start(event).sample([0x1234])
            self.add("main")
            self.rows()
            self.assertIn("50% of self time has no name: it lies in no recorded mapping", self.said)
            self.assertNotIn("frame", self.said)

    def test_a_stack_that_exec_has_taken_away_is_not_the_programs_fault(self):
        self.start()
        kernel = self.with_kernel("mmap_region", "load_elf_binary")
        self.recording.sample([*self.chain("leaf"), CUT_FAULT],
                              kernel=[kernel["mmap_region"], kernel["load_elf_binary"]])
        self.rows()
        self.assertIn("100% of stacks end in [cut: unreadable]: they were taken in a fork, an exec", self.said)
        self.assertNotIn("rebuild", self.said)

    def test_a_list_of_kernel_symbols_that_is_of_no_use(self):
        self.start()
        self.add("main;leaf")
        for content in "", "0000000000000000 T _text\n":
            self.write("list", content)
            self.rows("--kallsyms", "list")
            self.assertIn("--kallsyms list was not used", self.said)

    def test_a_kernel_that_was_given_is_not_asked_for(self):
        self.start()
        self.add("main;leaf", kernel=[self.with_kernel("f")["f"] + 2**20])
        self.rows()
        self.assertIn("list of symbols lacks this part", self.said)
        self.write("vmlinuz", "MZ")
        self.rows("-k", "vmlinuz")
        self.assertIn("not vmlinuz", self.said)

    def test_only_the_event_that_is_shown_has_advice(self):
        self.start(Event("good", USUAL | IDENTIFIER), Event("bad", USUAL | IDENTIFIER))
        self.add("main;leaf")
        self.recording.sample([0x1234], event=1)
        self.rows()
        self.assertIn("bad: 100% of self time", self.said)
        self.rows("-e", "good")
        self.assertEqual(self.said, "")

    def test_a_difference_says_which_recording_is_meant(self):
        self.start().sample([0x1234])
        self.write("old.data", self.recording.file())
        self.start()
        self.add("main;leaf")
        self.rows("--diff", "old.data")
        self.assertRegex(self.said, r"^pmutap: warning: old.data: 100% of self time[^\n]*\n$")

    def test_threads_outside_the_pid_namespace_are_not_the_idle_task(self):
        recording = self.start(Event("wall-clock", USUAL | WEIGHT))
        kernel = self.with_kernel("schedule", "idle")
        recording.comm("stranger", pid=0)
        recording.mmap("/lib", 0x10000, 4096, pid=0)
        recording.sample(kernel=[kernel["schedule"]], pid=0, state=BLOCKED, period=2)
        recording.sample([0x10001], pid=0, state=RUNNING, period=1)
        recording.sample(kernel=[kernel["idle"]], pid=0, state=RUNNING, period=1)
        self.assertEqual(self.folded(), {"[other pid namespace];[blocked];schedule": 2,
                                         "[other pid namespace];[running];[unknown]": 1,
                                         "swapper;[running];idle": 1})
        self.assertRegex(self.said, r"^[^\n]*75% of the profile is in .other pid.*from the host[^\n]*\n$")


class Stacks(Case):
    def unwind(self, stack, fp, unread=0, **event):
        self.start(Event(**DWARF, **event), arch="x86_64")
        self.add("leaf", stack=stack, unread=unread,
                 registers=[0] * 6 + [fp, 0x8000, self.addresses["leaf"]] + [0] * 15)
        (frames,) = self.folded()
        return frames

    def test_a_larger_copy_is_asked_for_only_if_there_is_one(self):
        for copy, cure in (8192, "dwarf,32768"), (32768, "dwarf,65528"), (65528, "record with -g"):
            self.assertEqual(self.unwind(bytes(64), 0x8040, copy=copy), "app;[cut: beyond the copy];leaf")
            self.assertRegex(self.said, f"{cure}\n$")

    def test_a_copy_that_stopped_early_would_stop_there_again(self):
        self.assertEqual(self.unwind(bytes(64), 0x8040, unread=64), "app;[cut: unreadable];leaf")
        self.assertNotIn("dwarf", self.said)

    def test_generated_code_needs_frame_pointers_not_dwarf(self):
        self.assertEqual(self.unwind(words(1, 2), 0x10), "app;[cut: cannot unwind];leaf")
        said = [self.said]
        for rest in [], [CUT_FAULT], [0x1234]:
            self.start().sample([*self.chain("leaf"), *rest])
            self.folded()
            said.append(self.said)
        for text in said:
            self.assertRegex(text, r"^[^\n]*-XX:\+PreserveFramePointer[^\n]*\n$")
            self.assertNotIn("dwarf", text)

    def test_32_bit_arm_is_said_not_to_be_unwound(self):
        self.start(Event(**DWARF | dict(registers=2**33 - 1)), arch="aarch64")
        self.add("leaf", abi=1, registers=[0x8000] * 33, stack=bytes(64))
        self.assertEqual(self.folded(), {"app;[cut: no unwinder];leaf": 1000})
        self.assertIn("32-bit Arm", self.said)
        self.assertNotIn("dwarf", self.said)


class Interrupts(Case):
    CYCLES = Event("cycles", type=0)
    PSEUDO_NMI, NMI_CLOCK = "irqchip.gicv3_pseudo_nmi=1", "-e nmi-clock"

    def advice(self, event, arch, version=None, share=30, under="f", state=0, beside=()):
        self.start(event, *beside, arch=arch, version=version)
        kernel = self.with_kernel("finish_task_switch.isra.0", "f", "hrtimer_interrupt")
        self.add("main;work", share, kernel=[kernel["finish_task_switch.isra.0"]], state=state)
        self.add("main;work", 100 - share, kernel=[kernel["f"], kernel[under]], state=bool(state))
        self.rows()
        return self.said

    def test_a_blind_source_is_named_with_its_cure(self):
        ours = "pmutap, on its module; interrupts: "
        for cure, *how in ((self.NMI_CLOCK, Event(), "x86_64"),
                           (self.NMI_CLOCK, Event(), "x86_64", ours + "NMI"),
                           (self.PSEUDO_NMI + ".*-e cycles", Event(), "aarch64"),
                           (self.PSEUDO_NMI, self.CYCLES, "aarch64"),
                           (self.PSEUDO_NMI, self.CYCLES, "aarch64", ours + "maskable"),
                           ("no BPF program", Event("nmi-clock"), "x86_64", ours + "maskable")):
            self.assertRegex(self.advice(*how), "30% of (self time|Self) is in code that turns "
                                                f"interrupts on, such as finish_task_switch: .*{cure}")

    def test_nothing_is_said_where_it_sees_or_it_does_not_matter(self):
        for said in (self.advice(self.CYCLES, "x86_64"), self.advice(Event("nmi-clock"), "x86_64"),
                     self.advice(self.CYCLES, "aarch64", "pmutap, on its module; interrupts: NMI"),
                     self.advice(self.CYCLES, "aarch64", under="hrtimer_interrupt"),
                     self.advice(self.CYCLES, "x86_64", "pmutap, on its module; interrupts: maskable",
                                 beside=[Event()]),
                     self.advice(Event("context-switches", config=3), "aarch64"),
                     self.advice(Event("wall-clock", USUAL | WEIGHT), "x86_64", state=BLOCKED),
                     self.advice(Event(), "x86_64", share=4)):
            self.assertEqual(said, "")
