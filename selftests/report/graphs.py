# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""The forms of a flame graph, and the difference between two recordings."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from common import FIXTURES, Case, need, output
from perfdata import CALLCHAIN, USUAL, Event

SVG = "{http://www.w3.org/2000/svg}"


class Drawn(Case):
    def setUp(self):
        super().setUp()
        self.start()
        self.add("main;work;leaf", 300)
        self.add("main;work", 200)
        self.add("main;left;leaf", 495)
        self.add("main;right", 5)

    def draw(self, *arguments, command="export"):
        self.root = ElementTree.fromstring(self.pmutap(command, "--format", "svg", *arguments))
        return [frame for frame in self.root.findall(SVG + "svg") if "hidden" not in frame.get("class")]

    def names(self, *arguments):
        return [frame.find(SVG + "text").text for frame in self.draw(*arguments)]


class Forms(Drawn):
    def test_reversed(self):
        self.assertEqual(self.folded("--reverse"), {
            "leaf;work;main;app": 300, "work;main;app": 200, "leaf;left;main;app": 495, "right;main;app": 5})
        self.assertEqual(self.draw("--reverse")[1].get("width"), "79.5000%")

    def test_focus(self):
        self.assertEqual(self.folded("--focus", "wor"), {"work;leaf": 300, "work": 200})
        self.assertEqual(self.folded("--focus", "leaf", "--reverse"), {"leaf;work;main": 300, "leaf;left;main": 495})
        self.assertEqual(self.names("--focus", "work"), ["work", "leaf"])
        self.refused("no stack has a function 'x'", "--format", "svg", "--focus", "x", command="export")

    def test_hidden_frames_leave_their_time_to_their_callers(self):
        self.assertEqual(self.folded("--hide", "^le", "--hide", "right"), {"app;main;work": 500, "app;main": 500})
        self.assertEqual(self.folded("--hide", "JIT"), {"app": 1000})
        self.assertNotIn("matches no", self.said)
        self.folded("--hide", "right", "--hide", "nosuch")
        self.assertEqual(re.findall("--hide '(.*)' matches no", self.said), ["nosuch"])
        self.refused("regular expression", "--format", "svg", "--hide", "(", command="export", status=2)

    def test_icicle(self):
        for arguments, step in ((), -17), (("--icicle",), 17):
            frames = self.draw(*arguments)
            self.assertEqual(int(frames[1].get("y")) - int(frames[0].get("y")), step)
            self.assertEqual(min(int(frame.get("y")) for frame in frames), 84)

    def test_smallest_width(self):
        for width, drawn in ("0.5%", True), ("0.6%", False), ("6", True), ("7px", False):
            self.assertEqual("right" in self.names("--min-width", width), drawn)

    def test_options_that_a_format_would_ignore(self):
        self.refused("for --format svg or folded", "--format", "pprof", "--reverse", command="export", status=2)
        self.refused("for a flame graph", "--format", "folded", "--icicle", command="export", status=2)


class Towers(Drawn):
    def test_a_thin_one_is_folded_and_a_wide_one_is_not(self):
        self.add(["right"] * 200, 100)
        self.draw()
        self.assertEqual(self.root.get("height"), str(84 + 33 * 17 + 8))
        self.assertIn("170 frames deeper", self.root.find(SVG + "text").text)
        self.assertEqual(self.names("--depth", "0").count("right"), 201)
        self.add(["left"] * 60, 400)
        self.assertEqual(self.names().count("left"), 61)

    def test_a_click_unfolds_it_and_a_long_title_fits(self):
        need("chromium")
        self.add(["right"] * 200, 100)
        self.pmutap("export", "-o", "flame.svg", "--title", f"first {'W' * 500} last")
        self.assertLess(len(ElementTree.parse("flame.svg").find(".//*[@id='heading']").text), 125)
        shutil.copy(FIXTURES / "tower.html", ".")
        page = output("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                      "--disable-background-networking", "--disable-component-update",
                      "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
                      "--user-data-dir=browser", "--dump-dom", Path("tower.html").resolve().as_uri(),
                      stderr=subprocess.DEVNULL)
        seen = json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", page, re.S)[1]))
        self.assertRegex(seen.pop("title"), "^first W+…W+ last$")
        self.assertEqual(seen, {"rows": [32, 202, 32], "inside": [True] * 3, "titleFits": True})


class Difference(Drawn):
    def setUp(self):
        super().setUp()
        self.write("perf.data.old", self.recording.file())
        self.start()
        self.add("main;work;leaf", 600)
        self.add("main;work", 200)
        self.add("main;left;leaf", 1000)
        self.add("main;leaf", 200)

    def test_the_table_is_reports(self):
        table = self.pmutap("diff", "-t", ",")
        self.assertIn("\n79.50,90.00,+10.50,+1005,+126.42,[JIT],leaf\n", table)
        self.assertEqual(table, self.pmutap("report", "-t", ",", "--diff", "perf.data.old"))
        os.rename("perf.data.old", "a")
        self.assertEqual(table, self.pmutap("diff", "-t", ",", "a", "perf.data"))
        self.assertEqual(table, self.pmutap("diff", "-t", ",", "a", "-C", "app"))
        self.refused("there is no perf.data.old", command="diff")
        self.refused("compares two", "a", "a", "a", command="diff", status=2)

    def test_folded_stacks_have_both_weights(self):
        self.assertEqual(self.pmutap("diff", "--format", "folded").splitlines(), [
            "app;main;leaf 0 200", "app;main;left;leaf 495 1000", "app;main;right 5 0", "app;main;work 200 200",
            "app;main;work;leaf 300 600"])
        self.assertIn("app;main;work;leaf 600 600\n", self.pmutap("diff", "--format", "folded", "--shares"))

    def test_the_graph_has_what_is_new_and_what_has_gone(self):
        def colours(*arguments):
            return {frame.find(SVG + "title").text.removesuffix(" in [JIT]"):
                    tuple(map(int, re.findall(r"\d+", frame.find(SVG + "rect").get("fill"))))[:2]
                    for frame in self.draw(*arguments, command="diff")}

        self.assertLessEqual({"leaf (0 ns before, 200 ns after, new)": (5, 90),
                              "right (5 ns before, 0 ns after, -100.0%)": (215, 90),
                              "leaf (300 ns before, 600 ns after, +100.0%)": (5, 62)}.items(), colours().items())
        self.assertEqual(colours("--shares")["leaf (30.00% before, 30.00% after)"][1], 0)

    def test_options_that_change_nothing_say_so(self):
        table = self.pmutap("diff")
        self.assertNotIn("only", self.said)
        for option in "--shares", "--threads":
            self.assertEqual(self.pmutap("diff", option), table)
            self.assertRegex(self.said, f"{option} changes? only a graph")
        self.pmutap("diff", "--format", "folded", "--limit", "1")
        self.assertIn("change only the table", self.said)

    def test_call_chains_on_one_side_only(self):
        self.pmutap("diff", "--children")
        self.assertNotIn("no call chains", self.said)
        self.start(Event(fields=USUAL & ~CALLCHAIN))
        self.add("leaf")
        for arguments in ["--children"], ["--format", "folded"]:
            self.pmutap("diff", *arguments)
            self.assertIn("perf.data has no call chains, so callers seem to have gone", self.said)
        self.pmutap("diff", "--children", "perf.data", "perf.data.old")
        self.assertIn("perf.data has no call chains, so callers seem to be new", self.said)
        self.pmutap("diff")
        self.assertNotIn("no call chains", self.said)

    def test_a_recording_is_not_overwritten(self):
        self.refused("is the recording itself", "--format", "svg", "-o", "perf.data.old", command="diff", status=2)
