# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of pmutap serve share: a server of their own on loopback, and a reader of its profiles."""

import collections
import gzip
import http.client
import os
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

Sample = collections.namedtuple("Sample", "stack weight labels")
PROFILE = "/debug/pprof/profile"


def wait_for(condition):
    """The runner's time limit is the only one."""
    while not (result := condition()):
        time.sleep(0.05)
    return result


def varints(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield number
            number = shift = 0


def message(data):
    fields, at = collections.defaultdict(list), iter(data)
    numbers = varints(at)
    for key in numbers:
        value = next(numbers)
        fields[key >> 3].append(bytes(next(at) for _ in range(value)) if key & 7 else value)
    return fields


class Profile:
    def __init__(self, body):
        top = message(gzip.decompress(body))
        text = [string.decode() for string in top[6]]
        functions = {one[1][0]: text[one[2][0]] for one in map(message, top[5])}
        places = {one[1][0]: [functions[message(line)[1][0]] for line in one[4]] for one in map(message, top[4])}
        self.kind = text[message(top[1][-1])[1][0]]
        self.date, self.duration, self.comment = top[9][0], top[10][0], text[top[13][0]]
        self.samples = [Sample(
            ";".join(name for place in list(varints(one[1][0]))[::-1] for name in places[place][::-1]),
            list(varints(one[2][0]))[-1],
            {text[label[1][0]]: text[label[2][0]] if label[2] else label[3][0] for label in map(message, one[3])})
            for one in map(message, top[2])]

    def seconds(self, pattern="", **labels):
        return sum(sample.weight for sample in self.samples
                   if re.search(pattern, sample.stack) and labels.items() <= sample.labels.items()) / 1e9


class Served(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)
        os.environ.update(HOME=directory.name, PMUTAP_FILE_TIMEOUT="0", DEBUGINFOD_URLS="")

    def spawn(self, *command, **how):
        process = subprocess.Popen(command, **how)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def serve(self, *options, wrapper=()):
        with open("log", "w") as log:
            self.server = self.spawn(*wrapper, "pmutap", "serve", "--listen", "0", *options, stderr=log)
        wait_for(lambda: "Ctrl-C" in self.log() or self.server.poll() is not None)
        self.assertIsNone(self.server.poll(), self.log())
        self.port = int(re.search(r"serving http://\S+:(\d+)", self.log())[1])
        self.token = Path(".pmutap-token").read_text().strip()

    def log(self):
        return Path("log").read_text()

    def ask(self, path, method="GET", headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.addCleanup(connection.close)
        connection.request(method, path, headers={"Authorization": f"Bearer {self.token}"} if headers is None else headers)
        return connection

    def get(self, *request, **how):
        response = self.ask(*request, **how).getresponse()
        return response.status, response.read()

    def profile(self, connection):
        response = connection.getresponse()
        self.assertEqual(response.status, 200, self.log())
        return Profile(response.read())

    def metric(self, name):
        lines = self.get("/metrics")[1].decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if re.match(name, line))

    def workers(self):
        return Path(f"/proc/{self.server.pid}/task/{self.server.pid}/children").read_text().split()
