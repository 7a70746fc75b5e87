# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Each format, read back by the program that it is for, with names that try to be more than text."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from common import FIXTURES, Binary, Case, compile_fixture, need, output
from perfdata import (BLOCKED, CUT_DEPTH, FREQUENCY, PID, RUNNABLE, RUNNING, SECOND, USUAL, WEIGHT,
                      Event)

SVG = "{http://www.w3.org/2000/svg}"

# Each with the way in which it is shown.
HOSTILE = {name: name for name in (
    "</text><script>window.ran=1</script>", '"><image href="x" onerror="window.ran=1"/>',
    "]]>&amp;<!--", "operator[](a, b)", "'\\${ran=1}`", "関数")}
HOSTILE |= {"\x1b]0;title\x07": r"\x1b]0;title\x07", "bad\udcffbyte": r"bad\xffbyte",
            "abc\u202edef": r"abc\xe2\x80\xaedef"}


class Exported(Case):
    def setUp(self):
        super().setUp()
        self.start(names=["main", "work", "left", "leaf", "no\uffffchar", *HOSTILE])
        self.add("main;work;leaf", 300)
        self.add("main;work;work", 200)
        self.add("main;left;leaf", 400)
        self.recording.comm("<b>\n;")
        self.add([*HOSTILE, "no\uffffchar"], 100)

    def frames(self):
        root = ElementTree.fromstring(self.pmutap("export", "--format", "svg", "--title", "</svg>"))
        return [(frame.find(SVG + "text").text, frame) for frame in root.findall(SVG + "svg")]


class Text(Exported):
    def test_a_terminal_gets_no_control_characters(self):
        self.assertLessEqual(set(HOSTILE.values()), {row[-1] for row in self.rows()})
        for arguments in ["-s", "thread,function"], ["-g"]:
            self.assertNotRegex(self.pmutap("report", *arguments), "[\0-\t\v-\x1f\u202e]")

    def test_folded_names_cannot_add_frames_or_lines(self):
        names = [r"<b>\x0a;", *HOSTILE.values(), "no\uffffchar"]
        self.assertEqual(self.folded(), {
            "app;main;work;leaf": 300, "app;main;work;work": 200, "app;main;left;leaf": 400,
            ";".join(name.replace(";", ":") for name in names): 100})

    def test_the_name_of_the_output_gives_the_format(self):
        self.pmutap("export", "-o", "out.SVG")
        self.assertEqual(ElementTree.parse("out.SVG").getroot().tag, SVG + "svg")
        self.refused("say what to write", "-o", "out", command="export", status=2)

    def test_speedscope(self):
        document = json.loads(self.pmutap("export", "--format", "speedscope"))
        self.assertEqual(document["$schema"], "https://www.speedscope.app/file-format-schema.json")
        names = [frame["name"] for frame in document["shared"]["frames"]]
        found = {}
        for profile in document["profiles"]:
            self.assertEqual((profile["type"], profile["unit"]), ("sampled", "nanoseconds"))
            self.assertEqual(profile["endValue"] - profile["startValue"], sum(profile["weights"]))
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
                found[profile["name"], *(names[n] for n in stack)] = weight
        self.assertEqual(found, {
            ("app", "main", "work", "leaf"): 300, ("app", "main", "work", "work"): 200,
            ("app", "main", "left", "leaf"): 400,
            ("<b>\n;", *(name.replace("\udcff", "\ufffd") for name in HOSTILE), "no\uffffchar"): 100})


class FlameGraph(Exported):
    def test_frames_are_as_wide_as_their_weight(self):
        boxes = [(name, *(float(frame.get(key).rstrip("%")) for key in ("x", "width", "data-depth")))
                 for name, frame in self.frames()]
        self.assertEqual(boxes[-7:], [
            ("app", 10, 90, 1), ("main", 10, 90, 2), ("left", 10, 40, 3), ("leaf", 10, 40, 4),
            ("work", 50, 50, 3), ("leaf", 50, 30, 4), ("work", 80, 20, 4)])

    def test_states_and_cuts_have_colours_of_their_own(self):
        self.start(Event("wall-clock", USUAL | WEIGHT))
        for state in RUNNING, RUNNABLE, BLOCKED:
            self.recording.sample([*self.chain("leaf"), CUT_DEPTH], state=state)
        colours = {}
        for name, frame in self.frames():
            colours.setdefault(name, set()).add(frame.find(SVG + "rect").get("fill"))
        self.assertLessEqual({"[running]", "[runnable]", "[blocked]"}, set(colours))
        self.assertEqual(len(colours["leaf"]), 3)
        self.assertEqual(len(colours["[cut: too deep]"] - colours["leaf"]), 1)

    def test_zoom_and_search_in_chromium(self):
        need("chromium")
        with open(f"root/tmp/perf-{PID}.map", "a") as names:
            print(f'{self.addresses["left"]:x} 100 left<"argument{"s" * 80}>', file=names)
        self.pmutap("export", "-o", "flame.svg", "--title", "<script>window.ran=1</script>")
        self.assertNotRegex(Path("flame.svg").read_text(), r'(src|href)="|url\(|@import')
        shutil.copy(FIXTURES / "user.html", ".")
        page = output("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                      "--disable-dev-shm-usage", "--disable-background-networking",
                      "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
                      "--allow-file-access-from-files", "--user-data-dir=browser", "--dump-dom",
                      Path("user.html").resolve().as_uri(), stderr=subprocess.DEVNULL)
        seen = json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", page, re.S)[1]))
        self.assertLessEqual({"left<...>", *HOSTILE.values()}, set(seen.pop("names")))
        self.assertEqual(seen, {
            "scripts": 1, "ran": False,
            "zoomed": ["all 100", "app 100", "main 100", "work 100", "leaf 60", "work 40"],
            "reset": True,
            "searches": {"work": "2 frames, 50.00% matched", "^le": "3 frames, 70.00% matched",
                         "operator[](": "1 frames, 10.00% matched",
                         "argument": "1 frames, 40.00% matched",
                         "<script>": "1 frames, 10.00% matched", "": "0 frames, "},
            "hovered": "</text><script>window.ran=1</script> (100 ns, 10.00%) in [JIT]"})


class Pprof(Exported):
    def pprof(self, *arguments):
        need("go")
        self.pmutap("export", "-o", "out.pb.gz")
        return output("go", "tool", "pprof", "-unit=ns", *arguments, "out.pb.gz",
                      stderr=subprocess.DEVNULL, env={**os.environ, "GOTOOLCHAIN": "local", "TZ": "UTC"})

    def top(self, *arguments):
        rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$",
                          self.pprof("-top", *arguments))
        return {name: (int(own), int(total)) for own, total, name in rows}

    def test_go_tool_pprof_agrees(self):
        self.assertEqual(self.top("-tagfocus=comm=app"), {
            "leaf": (700, 700), "work": (200, 500), "left": (0, 400), "main": (0, 900)})
        self.assertLessEqual(set(HOSTILE.values()), set(self.top()))
        self.assertIn("samples/count cpu/nanoseconds", self.pprof("-raw"))

    def test_it_is_dated_by_the_recordings_clock_or_not_at_all(self):
        self.start()
        self.add("main", time=100 * SECOND)
        self.add("main", time=103 * SECOND)
        self.assertNotIn("Time:", self.pprof("-raw"))
        self.recording.date(10**9 * SECOND, 90 * SECOND)
        self.assertIn("Time: 2001-09-09 01:46:50 +0000 UTC\nDuration: 3s\n", self.pprof("-raw"))
        self.options += ["--time", "+1,"]
        self.assertIn("Time: 2001-09-09 01:46:51 +0000 UTC\nDuration: 2s\n", self.pprof("-raw"))

    def test_an_aggregated_file_has_its_period_counts_and_duration(self):
        self.start(Event(flags=FREQUENCY, rate=100))
        self.add("main", 7 * 10**7, time=100 * SECOND, summed=(7, 105 * SECOND))
        self.assertRegex(self.pprof("-raw"), r"(?s)Period: 10000000\n.*Duration: 5s\n.* 7 +70000000: 1")

    def test_disassembly_has_the_samples_at_their_instructions(self):
        for flag in "-pie", "-no-pie":
            program = compile_fixture("calls.c", flag)
            program.base *= flag == "-pie"
            self.start_with(program).sample([program.at("outer")], period=7)
            self.assertRegex(self.pprof("-disasm=outer"), rf"7ns +7ns +{program.symbols['outer']:x}: NO+P")

    def test_a_library_lies_where_it_was_mapped(self):
        compile_fixture("calls.c", "-shared", "-fPIC", name="lib.so")
        library = Binary("lib.so", 0x7f0000000000)
        self.start_with(library).sample([library.at("outer")])
        offset, address, size = library.segment
        start = library.base + address
        raw = self.pprof("-raw")
        self.assertIn(f"{start:#x}/{start + size:#x}/{offset:#x} {library.path}", raw)
        lines = (FIXTURES / "calls.c").read_text().splitlines()
        first = {name: next(n for n, line in enumerate(lines, 1) if f" {name}(void)" in line)
                 for name in ("innermost", "outer")}
        self.assertRegex(raw, rf"(?s){library.at('outer'):#x} M=1 innermost \S+ s={first['innermost']}\b"
                              rf".* outer \S+ s={first['outer']}\b")

    def test_inlined_frames_lines_build_ids_and_states(self):
        program = compile_fixture("calls.c")
        recording = self.start_with(program, Event("wall-clock", USUAL | WEIGHT))
        recording.sample([program["outer"]], period=5, state=BLOCKED)
        recording.sample([program["outer"]], period=2, state=RUNNING)
        self.assertEqual(self.top("-tagfocus=state=blocked"), {
            "innermost (inline)": (5, 5), "middle (inline)": (0, 5), "outer": (0, 5)})
        self.assertRegex(self.pprof("-raw"),
                         rf"(?s)wall/nanoseconds.*innermost \S*calls\.c:\d\d.*{program.build_id.hex()}")
