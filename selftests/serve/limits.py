# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""The token, the limits, and clients that misbehave. The samples are the kernel's perf's."""

import base64
import os
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from served import PROFILE, Served, wait_for


def setUpModule():
    if subprocess.run("perf stat -e cpu-clock:u true".split(), capture_output=True).returncode:
        raise unittest.SkipTest("perf_event_open on one's own processes")


class OfOneProcess(Served):
    def serve(self, *options):
        self.target = self.spawn("sleep", "1000")
        super().serve("--backend", "perf", "--all-user", "-p", str(self.target.pid), *options)

    def connect(self, data=b""):
        link = socket.create_connection(("127.0.0.1", self.port))
        self.addCleanup(link.close)
        link.sendall(data)
        return link


class Access(OfOneProcess):
    def test_a_profile_needs_the_token_and_local_metrics_do_not(self):
        self.serve()
        self.assertIn("http://127.0.0.1:", self.log())
        self.assertEqual(os.stat(".pmutap-token").st_mode & 0o777, 0o600)
        for header in "", "Bearer ", f"Bearer {self.token[:-1]}", f"Bearer {self.token}0", "Basic OmE=", "Basic !":
            for path in PROFILE, "/debug/pprof/wall":
                self.assertEqual(self.get(path, headers={"Authorization": header})[0], 401)
        password = base64.b64encode(f":{self.token}".encode()).decode()
        self.assertEqual(self.get(PROFILE + "?seconds=1", headers={"Authorization": f"Basic {password}"})[0], 200)
        self.assertEqual(self.get("/metrics", headers={})[0], 200)

    def test_beyond_loopback_the_metrics_need_it_too(self):
        if subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode:
            self.skipTest("needs network namespaces")
        said = subprocess.run(["unshare", "-n", "bash", "-c", """
            python3 -c 'import fcntl, socket; fcntl.ioctl(socket.socket(), 0x8914, b"lo".ljust(16, bytes(1)) + bytes([1] + [0] * 23))'
            pmutap serve --backend perf --all-user -p $$ --listen :80 2>log &
            until exec 3<>/dev/tcp/127.0.0.1/80; do sleep 0.05; done 2>/dev/null
            printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3
            head -n 1 <&3
            until grep -q Ctrl-C log; do sleep 0.05; done
            kill $!; wait"""], capture_output=True, text=True).stdout
        self.assertIn(" 401 ", said)
        self.assertIn("in the clear", self.log())

    def test_token_files(self):
        def refusal():
            return subprocess.run("pmutap serve --backend perf --listen 0".split(), capture_output=True, text=True).stderr

        file = Path(".pmutap-token")
        file.write_text("short")
        file.chmod(0o644)
        self.assertIn("chmod o=", refusal())
        file.chmod(0o640)
        self.assertIn("16 to 256 ASCII characters", refusal())
        file.write_bytes(b"0123456789abcdef\r\n")
        self.serve()
        self.assertEqual(self.get(PROFILE + "?seconds=0")[0], 400)


class Limits(OfOneProcess):
    def test_bad_requests(self):
        self.serve()
        for seconds in "0", "301", "-1", "1.5", "", "9" * 30:
            self.assertEqual(self.get(f"{PROFILE}?seconds={seconds}"), (400, b"seconds must be a whole number from 1 to 300\n"))
        self.assertEqual(self.get("/debug/pprof/heap")[0], 404)
        self.assertEqual(self.get("/debug/pprof/wall")[0], 501)
        self.assertEqual(self.get(PROFILE, "POST")[0], 405)
        self.assertNotIn(b" 200 ", self.rest(self.connect(b"GET / HTTP/1.1\r\nHost: a\r\nA: " + b"a" * 20000 + b"\r\n\r\n")))
        self.assertEqual(self.rest(self.connect(b"GET / HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999\r\n\r\nbody")), b"")

    def test_the_rate_is_bounded(self):
        self.serve("-F", "5000")
        self.assertEqual(self.log().count("lowered to 1000 Hz"), 1)

    def test_an_address_needs_its_port(self):
        for host in "127.0.0.1", "localhost", "[::1]":
            said = subprocess.run(["pmutap", "serve", "--backend", "perf", "--listen", host], capture_output=True, text=True)
            self.assertIn(f"lacks its :PORT; write {host}:7463", said.stderr)

    def rest(self, link):
        try:
            return link.recv(1000)
        except ConnectionResetError:
            return b""

    def test_profiles_are_limited_and_a_client_that_leaves_frees_its_place(self):
        self.serve()
        waiting = [self.ask(PROFILE + "?seconds=300") for _ in range(16)]
        wait_for(lambda: self.metric("pmutap_profiles_in_progress") == 16)
        self.assertEqual(self.get(PROFILE + "?seconds=1")[0], 429)
        waiting[0].close()
        wait_for(lambda: self.metric("pmutap_profiles_in_progress") == 15)
        self.assertEqual(self.profile(self.ask(PROFILE + "?seconds=1")).duration, 10**9)
        self.server.terminate()
        self.assertEqual(self.server.wait(), 0)

    def test_stalled_clients_make_room_for_others(self):
        self.serve()
        patient = self.ask(PROFILE + "?seconds=300")
        wait_for(lambda: self.metric("pmutap_profiles_in_progress") == 1)
        stalled = [self.connect(b"GET /metr") for _ in range(300)]
        self.assertEqual(self.rest(stalled[0]), b"")
        self.assertGreaterEqual(self.metric("pmutap_http_connections_dropped_total"), 300 - 128)
        self.assertEqual(self.metric("pmutap_profiles_in_progress"), 1)
        patient.close()


class Workers(OfOneProcess):
    def test_one_that_dies_is_replaced(self):
        self.serve()
        doomed = self.ask(PROFILE + "?seconds=300")
        wait_for(lambda: self.metric("pmutap_profiles_in_progress") == 1)
        os.kill(int(*self.workers()), signal.SIGKILL)
        self.assertEqual(doomed.getresponse().status, 503)
        wait_for(lambda: self.metric("pmutap_workers_started_total") == 2)
        self.profile(self.ask(PROFILE + "?seconds=1"))
        self.assertEqual(self.metric("pmutap_workers_failed_total"), 1)

    def test_it_ends_with_its_target(self):
        self.serve()
        self.target.kill()
        self.assertEqual(self.server.wait(), 0)

    def test_a_port_that_is_taken(self):
        self.serve()
        second = subprocess.run(f"pmutap serve --backend perf --listen {self.port}".split(), capture_output=True, text=True)
        self.assertRegex(second.stderr, "cannot listen on 127.0.0.1:.*choose another with --listen")
