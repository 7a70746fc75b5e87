# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=x86_64 kernel=6.12 suite=debug timeout=900
"""The whole machine, on the module, with no more privilege than the systemd unit has."""

import os
import re
import socket
import subprocess
import time
from pathlib import Path

from served import PROFILE, Served, wait_for

CONTAINER = "c0" * 32
CGROUP = f"/system.slice/docker-{CONTAINER}.scope"
UNIT = Path(os.environ["PMUTAP_SRC"], "scripts/packaging/pmutap-serve.service.in").read_text()
CAPABILITIES = "".join(f",+{name.lower()}" for name in re.findall(r"CAP_(\w+)", " ".join(re.findall(r"(?m)^Capab.*", UNIT))))


def setUpModule():
    subprocess.run("busybox ip link set lo up".split(), check=True)
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+pids")


class Machine(Served):
    def serve(self, *options):
        super().serve("--backend", "module", *options, wrapper=["setpriv", "--no-new-privs", f"--bounding-set=-all{CAPABILITIES}"])

    def started(self, path):
        before = self.metric("pmutap_profiles_in_progress")
        connection = self.ask(path)
        wait_for(lambda: self.metric("pmutap_profiles_in_progress") > before)
        time.sleep(0.1)
        return connection

    def test_a_profile_has_whole_stacks_true_times_and_labels(self):
        self.serve("-F", "1000")
        subprocess.run(["deep", "1", "50"])
        date = time.time_ns()
        first = self.started(PROFILE + "?seconds=3")
        Path("/sys/fs/cgroup" + CGROUP).mkdir(parents=True, exist_ok=True)
        load = self.spawn("sh", "-c", f"echo 0 >/sys/fs/cgroup{CGROUP}/cgroup.procs; exec setpriv --reuid=1000 shares 200")
        load.wait()
        second = self.started(PROFILE + "?seconds=4")
        # In one piece: at each switch to another task, a period may go to the wrong one of the two.
        subprocess.run(["chrt", "-f", "1", "deep", "1", "100"])
        first, second = self.profile(first), self.profile(second)

        labels = {"comm": "shares", "pid": load.pid, "cgroup": CGROUP, "container": CONTAINER,
                  "systemd_unit": CGROUP.split("/")[-1]}
        self.assertAlmostEqual(first.seconds("^_start;.*;main;sixty$", **labels), 0.120, delta=0.005)
        self.assertAlmostEqual(first.seconds(";descend$", cgroup="/"), 0.100, delta=0.005)
        self.assertAlmostEqual(second.seconds(";descend$"), 0.100, delta=0.005)
        self.assertEqual(second.seconds(comm="shares") + first.seconds(comm="swapper"), 0)
        self.assertGreater(first.seconds("entry_SYSCALL_64_after_hwframe;do_syscall_64;"), 0)
        self.assertEqual((first.kind, first.duration, first.comment), ("cpu", 3 * 10**9, "cpu-clock:I"))
        self.assertAlmostEqual(first.date, date, delta=10**8)

    def test_the_wall_clock_runs_only_when_it_is_wanted(self):
        sleeper = self.spawn("sleep", "1000")
        self.serve()
        self.assertEqual(len(self.workers()), 1)
        long, short = self.started("/debug/pprof/wall?seconds=5"), self.started("/debug/fgprof?seconds=2")
        for seconds, profile in (2, self.profile(short)), (5, self.profile(long)), \
                                (1, self.profile(self.ask("/debug/pprof/wall?seconds=1"))):
            self.assertEqual(profile.kind, "wall")
            self.assertAlmostEqual(profile.seconds("nanosleep", pid=sleeper.pid, state="blocked"), seconds, delta=0.03)
        wait_for(lambda: time.sleep(30) or len(self.workers()) == 1)

    def test_a_worker_that_has_grown_hands_over_without_a_seam(self):
        self.serve("--max-growth", "1", "-F", "1000")
        first, = self.workers()
        spanning = self.started(PROFILE + "?seconds=12")
        for _ in range(12):
            subprocess.run("for i in 1 2 3 4 5; do /bin/true; done; deep 1 10; sleep 0.8", shell=True)
        self.assertGreater(self.metric("pmutap_workers_started_total"), 1)
        self.assertAlmostEqual(self.profile(spanning).seconds(";descend"), 0.120, delta=0.01)
        wait_for(lambda: first not in self.workers())
        self.assertEqual(self.metric('pmutap_workers_failed|pmutap_samples_total.*"lost'), 0)

    def test_a_client_that_trickles_is_dropped_and_costs_no_sample(self):
        self.serve()
        with socket.create_connection(("127.0.0.1", self.port)) as link, self.assertRaises(ConnectionError):
            for _ in range(15):
                link.sendall(b"G")
                subprocess.run(["deep", "1", "10"])
                time.sleep(1)
        self.assertGreaterEqual(self.metric('pmutap_samples_total.*"delivered"'), 5)
        self.assertEqual(self.metric('pmutap_samples_total.*"(lost|skipped_over)'), 0)
