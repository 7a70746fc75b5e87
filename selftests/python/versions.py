# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=extra timeout=3000
"""python/frames on the interpreters that no guest has: Debian 11's, and conda-forge's of each version."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

TOP = Path(os.environ["PMUTAP_SRC"])
sys.path.insert(0, str(TOP / "scripts"))

from testbed import debian, host  # noqa: E402
from testbed.arch import HOST  # noqa: E402


def from_conda_forge(name, *wanted):
    if not shutil.which("micromamba"):
        raise unittest.SkipTest("micromamba is not installed")
    return host.cached(f"conda-{name}", lambda path: host.output(
        "micromamba", "create", "-qy", "-p", path / "env", "-c", "conda-forge", *wanted)) / "env"


def unpack_debian_11s(path):
    packages = "python3.9-minimal", "libpython3.9-minimal", "libpython3.9-stdlib", "libffi7"
    with debian.download(HOST, packages, debian.OLDEST) as debs:
        debian.unpack(debs, path)
    host.output("cp", "-a", *path.glob("usr/lib/*/libffi.so*"), path / "usr/lib")


class Versions(unittest.TestCase):
    def check(self, prefix, program="python3"):
        # A copy in the guest's memory is read at no cost in its time.
        script = (f"mkdir -p /tmp/p/bin /tmp/p/lib && cp -L bin/{program} /tmp/p/bin/python3 && "
                  "cp -a lib/libffi.so* /tmp/p/lib && tar -c -C lib --exclude={test,site-packages,config-*,idlelib,__pycache__} "
                  "$(cd lib && echo python3.*/) | tar -x -C /tmp/p/lib && cd /tmp && "
                  "export PYTHON=/tmp/p/bin/python3 LD_LIBRARY_PATH=/tmp/p/lib && /src/selftests/python/frames.sh")
        done = subprocess.run([TOP / "scripts/vm", "--arch", HOST.name, "--cpus", "1", "--icount", "--share", prefix,
                               "--", "bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr[-2000:])
        self.assertNotIn("SKIP", done.stdout)

    def test_debians_3_9(self):
        self.check(host.cached("python-3.9", unpack_debian_11s) / "usr", "python3.9")

    def test_3_10(self):
        self.check(from_conda_forge("python-3.10", "python=3.10"))

    def test_3_12(self):
        self.check(from_conda_forge("python-3.12", "python=3.12"))

    def test_3_14(self):
        self.check(from_conda_forge("python-3.14", "python=3.14"))
