# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=900
"""Real clients, which are too slow for a guest; so the samples are the kernel's perf's. And systemd's view of the unit."""

import json
import os
import re
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

from limits import setUpModule
from served import PROFILE, Served, wait_for

SOURCE = Path(os.environ["PMUTAP_SRC"])


class Clients(Served):
    def need(self, program, package):
        """Unpacked and not installed, which would start its service."""
        if not shutil.which(program):
            if subprocess.run(["apt-get", "download", package], capture_output=True).returncode:
                self.skipTest(f"needs Debian's {package}")
            subprocess.run(["dpkg-deb", "-x", *Path().glob("*.deb"), "root"], check=True)
        return shutil.which(program, path=f"{os.getcwd()}/root/usr/bin:{os.environ['PATH']}")

    def serve(self):
        self.target = self.spawn("deep", "3", "9e9")
        wait_for(lambda: "/deep" in Path(f"/proc/{self.target.pid}/maps").read_text())
        super().serve("--backend", "perf", "--all-user", "-F", "1000", "-p", str(self.target.pid))

    def test_go_tool_pprof(self):
        def pprof(password, *options):
            return subprocess.run(["go", "tool", "pprof", *options, f"http://:{password}@127.0.0.1:{self.port}{PROFILE}"],
                                  capture_output=True, text=True, env={**os.environ, "GOTOOLCHAIN": "local"})

        if not shutil.which("go"):
            self.skipTest("go is not installed")
        self.serve()
        traces = pprof(self.token, "-seconds", "3", "-traces").stdout
        self.assertRegex(traces, r"Type: cpu\nTime: .*\nDuration: 3s")
        self.assertRegex(traces, rf"comm: +deep\n(.*\n)* +pid: +{self.target.pid}\n")
        self.assertRegex(traces, r"( +descend\n){3} +main\n( +\S+\n)+ +_start\n")
        self.assertIn("401 Unauthorized - this needs the token", pprof("wrong", "-top").stderr)

    def test_prometheus(self):
        def query(expression):
            self.assertIsNone(scraper.poll())
            try:
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                        f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}") as answer:
                    return json.load(answer)["data"]["result"]
            except OSError:
                return []

        prometheus = self.need("prometheus", "prometheus")
        promtool = Path(prometheus).with_name("promtool")
        self.serve()
        subprocess.run([promtool, "check", "metrics"], input=self.get("/metrics")[1], check=True)
        Path("scrape.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "pmutap", "scrape_interval": "1s", "static_configs": [{"targets": [f"127.0.0.1:{self.port}"]}],
            "authorization": {"credentials_file": ".pmutap-token"}}]}))
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = "127.0.0.1:%d" % free.getsockname()[1]
        scraper = self.spawn(prometheus, "--config.file=scrape.yml", "--storage.tsdb.path=store",
                             f"--web.listen-address={address}", stderr=subprocess.DEVNULL)
        found, = wait_for(lambda: query('pmutap_samples_total{outcome="delivered"} > 0'))
        self.assertEqual((found["metric"]["job"], found["metric"]["profile"]), ("pmutap", "cpu"))
        self.assertEqual(len(query("process_cpu_seconds_total > 0")), 1)

    def test_systemd_finds_the_unit_sound_and_hardened(self):
        if not shutil.which("systemd-analyze"):
            self.skipTest("systemd-analyze is not installed")
        unit = (SOURCE / "scripts/packaging/pmutap-serve.service.in").read_text()
        Path("pmutap-serve.service").write_text(unit.replace("@PREFIX@", str(Path(shutil.which("pmutap")).parents[1])))
        checked = subprocess.run("systemd-analyze verify --man=no ./pmutap-serve.service".split(), capture_output=True, text=True)
        self.assertNotIn("pmutap", checked.stderr)
        rated = subprocess.run("systemd-analyze security --offline=yes ./pmutap-serve.service".split(),
                               capture_output=True, text=True)
        self.assertLess(float(re.search(r"exposure level .*: (\S+)", rated.stdout)[1]), 4)
