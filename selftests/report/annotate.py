# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""pmutap annotate, on programs whose every instruction is known."""

import os
import re
import shutil

from common import FIXTURES, Binary, Case, need, output
from perfdata import BLOCKED, USUAL, WEIGHT, Event, Recording

SOURCE = (FIXTURES / "loop.c").read_text().splitlines()


def line_of(comment):
    return next(number for number, line in enumerate(SOURCE, 1) if f"/* {comment} */" in line)


class Annotated(Case):
    compiler, arch = "gcc", os.uname().machine

    def setUp(self):
        super().setUp()
        if self.arch != os.uname().machine:
            self.compiler = f"{self.arch}-linux-gnu-gcc"
        shutil.copy(FIXTURES / "loop.c", ".")
        os.utime("loop.c", (1, 1))
        need(self.compiler)
        output(self.compiler, "-g", "-O2", "-Wl,--build-id", "loop.c", "-o", "program")
        self.program = program = Binary("program")
        self.start_with(program, arch=self.arch)
        self.recording.sample([program.at("at_inlined")], period=600)
        self.recording.sample([program.at("at_own")], period=200)
        self.recording.sample([program.at("callee"), program.at("after_call")], period=200)

    def annotate(self, *arguments, **how):
        return self.pmutap("annotate", *arguments, **how)

    def instruction(self, text, label):
        return re.search(rf"(?m)^(.*) {self.program.symbols[label]:x} +\+0x\w+ (.)  (.*)", text).groups()


class Either:
    def test_each_line_has_its_share(self):
        text = self.annotate("spin", "--no-asm")
        self.assertRegex(text, r"^# spin in program: 2 samples; Self 80.00% and Total 100.00% of cpu-clock")
        shares = {int(number): share.split() for share, number in re.findall(r"(?m)^( +\d.*%) +(\d+)  ", text)}
        self.assertEqual(shares, {line_of("inlined"): ["75.00%", "60.00%"], line_of("inlines"): ["60.00%"],
                                  line_of("own"): ["25.00%", "20.00%"], line_of("calls"): ["20.00%"]})
        self.assertRegex(text, r"loop.c, inlined: step\n.*/\* inlined \*/")

    def test_instructions_jumps_and_calls(self):
        text = self.annotate("spin")
        shares, mark, code = self.instruction(text, "at_inlined")
        self.assertEqual((shares.split(), mark, code), (["75.00%", "60.00%"], ">", "nop"))
        self.assertRegex(text, rf"; loop.c:{line_of('inlines')} > step at loop.c:{line_of('inlined')} .*\n +75.00%")
        offset = self.program.symbols["at_inlined"] - self.program.symbols["spin"]
        self.assertRegex(text, rf"{self.program.symbols['at_inlined']:x}  \^ \+{offset:#x}\n")
        self.assertRegex(text, r"20.00% .*(callq?|bl) .*  <callee>\n")

    def test_an_instruction_that_capstone_lacks_does_not_spoil_the_next(self):
        self.recording.sample([self.program.at("after_odd")])
        text = self.annotate("odd")
        self.assertRegex(text, r"\.(byte|inst) ")
        self.assertEqual([part.strip() for part in self.instruction(text, "after_odd")], ["100.00%", "", "nop"])

    def test_the_kernel(self):
        output(self.compiler, "-g", "-O2", "-nostdlib", "-static", "-Wl,--build-id,-e,main,-Ttext=0xffffffff81000000",
               *["-mcmodel=kernel", "-fno-pie"] * (self.arch == "x86_64"), "loop.c", "-o", "vmlinux")
        kernel, slide = Binary("vmlinux", 0), 0x4200000
        self.recording = Recording(arch=self.arch)
        self.recording.kernel_mmap("[kernel.kallsyms]spin", kernel.at("spin") + slide, 0x1000, kernel.at("spin") + slide)
        self.recording.sample(kernel=[kernel.at("at_own") + slide])
        self.assertRegex(self.annotate("-k", "vmlinux"), rf"100.00%  {kernel.at('at_own'):x} .* nop")
        self.write("kallsyms", f"{kernel.at('spin'):x} T spin\n")
        self.annotate("--kallsyms", "kallsyms", status=1)
        self.assertIn("name that with --vmlinux", self.said)


class X86(Either, Annotated):
    arch = "x86_64"

    def test_intel_syntax(self):
        self.assertNotIn("%r", self.annotate("spin", "-M", "intel", "--no-source"))
        self.assertIn("%r", self.annotate("spin", "--no-source"))


class Arm64(Either, Annotated):
    arch = "aarch64"


class Choices(Annotated):
    def headings(self, *arguments):
        return re.findall(r"(?m)^# (\w+) in ", self.annotate(*arguments))

    def test_which_functions(self):
        self.assertEqual(self.headings(), ["spin", "callee"])
        self.assertEqual(self.headings("--limit", "1"), ["spin"])
        self.assertEqual(self.headings("--percent-limit", "50"), ["spin"])
        self.assertEqual(self.headings("--stdio", "-s", "lee"), ["callee"])
        self.refused("no sample is in a function 'step'.*name its caller", "step", command="annotate")

    def test_a_recursive_stack_counts_once(self):
        """A sample at a call is at its first byte, and a return address stands for its last."""
        back = self.program.at("after_call")
        call = self.program.base + int(re.search(r"(\w+) +\+0x\w+ .*<callee>", self.annotate("spin"))[1], 16)
        self.start_with(self.program)
        self.recording.sample([call, back, back], period=300)
        self.recording.sample([self.program.at("at_own"), back], period=100)
        text = self.annotate("spin")
        self.assertRegex(text, rf"\n +75.00% +100.00% +{line_of('calls')}  ")
        self.assertRegex(text, rf"\n +25.00% +25.00% +{line_of('own')}  ")
        self.assertRegex(text, r"\n +75.00% +100.00% .*<callee>\n")

    def test_context(self):
        text = self.annotate("spin", "--context", "0", "--no-source")
        self.assertEqual(len(re.findall(r" \+0x\w+ .  ", text)), 3)

    def test_what_else_the_user_may_have_meant(self):
        self.refused(r"'calee' \(the nearest is 'callee'\)", "calee", command="annotate")
        self.refused("to name a recording, use -i", "perf.data", command="annotate")
        self.write("away/a.data", self.recording.file())
        self.refused("to name a recording, use -i", "a.data", command="annotate", cwd="away")

    def test_why_there_is_nothing_to_show(self):
        self.refused("no function has a Self of 90% or more; lower --percent-limit", "--percent-limit", "90", command="annotate")
        output("strip", "-g", "program")
        self.annotate("--no-asm", status=1)
        self.assertIn("leave out --no-asm", self.said)
        self.assertNotIn("--percent-limit", self.said)

    def test_a_wait_is_at_its_call(self):
        self.start_with(self.program, Event("wall-clock", USUAL | WEIGHT))
        kernel = self.with_kernel("schedule")
        self.recording.sample([self.program.at("at_own")], kernel=[kernel["schedule"]], state=BLOCKED)
        self.assertEqual(self.instruction(self.annotate(), "at_own")[0].split(), ["100.00%"])

    def test_sources_that_have_moved_or_changed(self):
        os.renames("loop.c", "elsewhere/loop.c")
        self.assertNotIn("/* own */", self.annotate())
        self.assertIn("give --prefix DIR", self.said)
        os.utime("elsewhere/loop.c", (2**32, 2**32))
        self.assertIn("/* own */", self.annotate("--prefix", "elsewhere", "--prefix-strip", "99"))
        self.assertIn("newer than the recording", self.said)

    def test_sources_as_editors_save_them(self):
        want = self.annotate()
        for start, end in (b"\xef\xbb\xbf", b"\r\n"), (b"", b"\r"):
            self.write("loop.c", start + end.join(line.encode() for line in SOURCE))
            self.assertEqual(self.annotate(), want)

    def test_a_source_that_is_private_or_no_file_is_not_shown(self):
        os.mkdir("away")
        self.annotate()
        os.chmod("loop.c", 0o600)
        self.assertIn("/* own */", self.annotate())
        self.assertNotIn("/* own */", self.annotate("-i", "../perf.data", cwd="away"))
        self.assertIn("is private", self.said)
        os.remove("loop.c")
        os.mkfifo("loop.c")
        self.assertIn(" nop", self.annotate())

    def test_control_characters_in_a_source(self):
        self.write("loop.c", "\n".join(line + "\x1b[2J" for line in SOURCE))
        self.assertRegex(self.annotate(), r"(?s)^[^\x1b]*\\x1b\[2J[^\x1b]*$")

    def test_a_missing_program(self):
        os.remove("program")
        self.annotate(status=1)
        self.assertIn("program is missing", self.said)

    def test_python_has_its_lines(self):
        self.write("root/job.py", "def f():\n    a()\n    b()\n")
        self.start()
        for number, period in (2, 300), (3, 100):
            self.recording.python_line(number, "f", "/job.py", number)
            self.add("main", period, python=[[number]])
        self.assertRegex(self.annotate("--python", "only"), r"75.00% +2 +a\(\)\n +25.00% +3 +b\(\)")
