# SPDX-License-Identifier: GPL-2.0-only
"""The architectures, and what each tool calls them."""

import platform
from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    name: str
    debian: str
    gnu: str

    @property
    def cross_compile(self) -> str:
        return f"{self.gnu}-linux-gnu-"


ARM64 = Arch("arm64", "arm64", "aarch64")
X86_64 = Arch("x86_64", "amd64", "x86_64")
ARCHES = {arch.name: arch for arch in (ARM64, X86_64)}
HOST = ARM64 if platform.machine() == ARM64.gnu else X86_64
