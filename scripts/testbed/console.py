# SPDX-License-Identifier: GPL-2.0-only
"""Tells from a kernel's console whether the kernel is unwell."""

import re

_COMPLAINT = re.compile(
    r"^(?:\[[^]]*\] *)*(?:WARNING: |BUG: |kernel BUG at|UBSAN: |Oops|Internal error|Kernel panic"
    r"|Unable to handle kernel|general protection fault|watchdog: .*(?i:lockup)|ODEBUG: "
    r"|INFO: (?:task .* blocked|trying to register)|rcu: INFO: .*stall|Uhhuh\. NMI|irq \d+: nobody"
    r"|unchecked MSR access|list_(?:add|del) corruption|"
    # A test that injects faults can fail kmemleak's note of what not to scan, which loses nothing.
    r"kmemleak: (?!Kernel memory leak|Automatic|Cannot allocate a scan area)).*",
    re.M)


def complaint(console: str) -> str | None:
    """The first line in which the kernel reports a bug."""
    match = _COMPLAINT.search(console)
    return match[0].strip() if match else None
