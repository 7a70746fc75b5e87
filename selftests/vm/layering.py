# SPDX-License-Identifier: GPL-2.0-only
# guests: host
"""Lint finds each way in which the source and the table of its parts can come to differ."""

import os
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, os.environ["PMUTAP_SRC"] + "/scripts")
from testbed import host, layers

TRUE = {
    layers.PAGE: "| `src/top/` | x | middle |\n| `src/middle/` | x | low |\n| `src/low/` | x | |\n"
                  "| `src/all.h` | x | (common) |\n",
    "src/top/a.c": '#include "a.h"\n#include "middle/b.h"\n#include "all.h"\n#include "generated.h"\n',
    "src/top/a.h": "",
    "src/middle/b.h": '#include "../low/deep/c.h"\n',
    "src/low/deep/c.h": "",
    "src/all.h": "",
}


def faults(changes):
    with tempfile.TemporaryDirectory() as top:
        for name, text in {**TRUE, **changes}.items():
            if text is not None:
                Path(top, name).parent.mkdir(parents=True, exist_ok=True)
                Path(top, name).write_text(text)
        try:
            layers.check(Path(top))
        except host.Failure as failure:
            return str(failure)
    return ""


class Layers(unittest.TestCase):
    def test_a_true_table_passes(self):
        self.assertEqual(faults({}), "")

    def test_an_edge_that_the_table_omits(self):
        self.assertIn("src/top/a.h includes low, which the row of top lacks",
                      faults({"src/top/a.h": '#include "low/deep/c.h"\n'}))

    def test_an_edge_that_leads_up(self):
        self.assertIn("src/low/deep/c.h includes top, which is not below low",
                      faults({"src/low/deep/c.h": '#include "top/a.h"\n'}))

    def test_an_edge_that_is_gone(self):
        self.assertIn("src/middle names low, which it does not include", faults({"src/middle/b.h": ""}))

    def test_a_part_that_is_new_or_gone(self):
        self.assertIn("src/new has no row", faults({"src/new/d.c": ""}))
        self.assertIn("src/all.h has a row, and no source", faults({"src/all.h": None}))
