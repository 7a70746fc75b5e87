# SPDX-License-Identifier: GPL-2.0-only
"""tap_unittest.py FILE [-t CASE]: runs a file of unittest cases, and prints TAP."""

import importlib
import sys
import textwrap
import unittest
from pathlib import Path


class TapResult(unittest.TestResult):
    """One line a test, whatever its subtests do; a fixture that fails or skips gets its own."""

    count = 0

    def flush(self, name, ran):
        problems = [f"{test}\n{trace}" for test, trace in self.errors + self.failures]
        if problems or self.unexpectedSuccesses:
            print(textwrap.indent("\n".join(problems), "# ", lambda line: True))
            self.line(f"not ok {self.count + 1} {name}")
        elif self.skipped or self.expectedFailures:
            reason = self.skipped[0][1] if self.skipped else "expected to fail"
            self.line(f"ok {self.count + 1} {name} # SKIP {reason}")
        elif ran:
            self.line(f"ok {self.count + 1} {name}")
        for seen in (self.errors, self.failures, self.skipped, self.expectedFailures,
                     self.unexpectedSuccesses):
            seen.clear()

    def line(self, text):
        self.count += 1
        print(text, flush=True)

    def startTest(self, test):
        self.flush("fixture", False)
        super().startTest(test)

    def stopTest(self, test):
        super().stopTest(test)
        self.flush(test.id().partition(".")[2], True)


def main():
    path = Path(sys.argv[1])
    sys.path.insert(0, str(path.parent))
    loader = unittest.TestLoader()
    if sys.argv[2:3] == ["-t"]:
        loader.testNamePatterns = [f"*{sys.argv[3]}"]
    result = TapResult()
    loader.loadTestsFromModule(importlib.import_module(path.stem)).run(result)
    result.flush("fixture", False)
    print(f"1..{result.count}")


main()
