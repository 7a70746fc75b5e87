# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""The exports in order of time, read by the Firefox Profiler's own tool and by speedscope, with no network."""

import base64
import html
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from common import need, output
from perfdata import SECOND, Event
from wall_clock import MS, WallClock

PACKAGES = "@firefox-devtools/profiler-cli@0.10.0", "speedscope@1.25.0"
READERS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "pmutap",
               "readers-" + "-".join(package.rpartition("@")[2] for package in PACKAGES))
MODULES = READERS / "node_modules"


def setUpModule():
    need("node", "npm")
    if (READERS / "done").exists():
        return
    if subprocess.run(["npm", "install", "--prefix", READERS, "--ignore-scripts", "--no-audit", "--no-fund",
                       "--no-package-lock", *PACKAGES], capture_output=True).returncode:
        raise unittest.SkipTest("needs npm's registry")
    (READERS / "done").touch()


class Firefox(WallClock):
    def load(self, *arguments):
        if subprocess.run(["unshare", "-rn", "true"]).returncode:
            self.skipTest("needs network namespaces")
        self.pmutap("export", "-o", "out.firefox.json", *arguments)
        self.addCleanup(self.tool, "stop", "--all")
        self.tool("load", "out.firefox.json", wrapper=["unshare", "-rn"])

    def tool(self, *arguments, wrapper=()):
        return output(*wrapper, "node", MODULES / ".bin/profiler-cli", *arguments,
                      env={**os.environ, "PROFILER_CLI_SESSION_DIR": os.path.abspath("s")})

    def select(self, name):
        self.tool("thread", "select", re.search(rf"(t-\d+) +{name} ", self.tool("thread", "list"))[1])

    def selves(self):
        found = json.loads(self.tool("thread", "samples", "--json"))
        return ({row["name"]: round(row["selfSamples"]) for row in found["topFunctionsBySelf"] if row["selfSamples"]},
                {row["name"]: round(row["samples"]) for row in found["categoryBreakdown"]["categories"]})

    def test_threads_states_and_waits(self):
        self.stall()
        self.load()
        self.select("waiter")
        self.assertEqual(self.selves(), ({"compute": 200, "__schedule": 200}, {"Running": 200, "Blocked": 200}))
        marker, = json.loads(self.tool("thread", "markers", "--list", "--json"))["flatMarkers"]
        self.assertEqual((marker["name"], marker["start"], marker["duration"], marker["label"]),
                         ("blocked", 99.5, 200, "lock: futex 0x1000, woken by 102:holder"))

    def test_blame(self):
        self.stall()
        self.load("--blame", "--state", "blocked")
        self.select("waiter")
        self.assertEqual(self.selves()[0], {"compute": 150, "hold": 50})

    def test_a_cpu_profile_is_in_order_of_time(self):
        self.start(Event("cycles", type=0))
        for number in range(100):
            self.add("main;left" if number < 30 else "main;right", time=2 * SECOND + number * MS)
        self.load()
        self.assertEqual(self.selves()[0], {"left": 30, "right": 70})
        self.tool("zoom", "push", "0,0.0195")
        self.assertEqual(self.selves()[0], {"left": 20})


class Speedscope(WallClock):
    def sandwich(self, name, text):
        need("chromium")
        self.write("load.js", f'speedscope.loadFileFromBase64("{name}", "{base64.b64encode(text.encode()).decode()}")')
        page = output("chromium", "--headless", "--no-sandbox", "--enable-unsafe-swiftshader",
                      "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update",
                      "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
                      "--user-data-dir=browser", "--virtual-time-budget=60000", "--dump-dom",
                      (MODULES / "speedscope/dist/release/index.html").as_uri() +
                      f"#view=sandwich&localProfilePath={Path('load.js').resolve()}", stderr=subprocess.DEVNULL)
        return [html.unescape(re.sub("<[^>]*>", " ", row)).split() for row in re.findall("<tr.*?</tr>", page)]

    def test_it_reads_the_text_of_script(self):
        self.start()
        for number in range(101):
            self.add("main;left" if number < 30 else "main;right", time=2 * SECOND + number * MS)
        rows = {row[-1]: row[:-1] for row in self.sandwich("profile.txt", self.pmutap("script"))}
        self.assertEqual(rows["main"][:2], ["100.00ms", "(100%)"])
        self.assertEqual(rows["left"][2], "29.50ms")

    def test_it_reads_the_weights(self):
        self.stall()
        rows = self.sandwich("p.speedscope.json", self.pmutap("export", "--format", "speedscope", "-c", "waiter"))
        self.assertIn("200.00ms (50%) 200.00ms (50%) compute".split(), rows)
        self.assertIn("200.00ms (50%) 0.00ns (<0.01%) lock".split(), rows)
