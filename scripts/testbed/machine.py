# SPDX-License-Identifier: GPL-2.0-only
"""What kind of machine a guest is, and how to tell QEMU and the kernel so."""

from dataclasses import dataclass
from pathlib import Path

from . import emulator, host
from .arch import ARM64, Arch
from .disks import escape

# A stalled or crashed kernel stops at once, and with -no-reboot so does QEMU.
_KERNEL_OPTIONS = (
    "loglevel=5 printk.devkmsg=on panic=-1 oops=panic softlockup_panic=1 "
    "sysctl.kernel.panic_on_rcu_stall=1 cryptomgr.notests"
)

# What --pmu stands for: a part of selftests/qemu/pmu.c, and its vendor.
PMUS = {"intel": ("skylake", "GenuineIntel"), "amd": ("zen4", "AuthenticAMD")}


@dataclass(frozen=True)
class Machine:
    arch: Arch
    kernel: str
    cpus: int = 2
    memory: int = 1024
    icount: bool = False
    vhe: bool = False
    kvm: bool = False
    cpu: str = ""
    append: str = ""
    load: bool = True
    pmu: str = ""
    nodes: int = 1
    trace: str = ""

    @property
    def repeats(self) -> bool:
        """Whether it has mapped disks, which need PCI in the kernel."""
        return self.icount and (self.arch, self.kernel) != (ARM64, "debug")

    def device(self, name: str, *options: str) -> list[str]:
        """A virtio device whose requests QEMU takes up before the guest runs on."""
        model = f"{name}-device" if self.arch == ARM64 else f"{name}-pci,ioeventfd=off"
        return ["-device", ",".join((model, *options))]

    def _board(self) -> tuple[str, str]:
        if self.arch != ARM64:
            # A guest has crashed with nonsense in its flags right after QEMU 7.2's cmpxchg16b.
            # Without RDRAND the first getrandom() spends seconds gathering entropy.
            vendor = f",vendor={PMUS[self.pmu][1]}" if self.pmu else ""
            return "q35,sata=off,smbus=off,i8042=off", f"qemu64,-cx16,+rdrand{vendor}"
        if self.vhe:
            return "virt,gic-version=3,virtualization=on", "max,pauth-impdef=on,sve=off"
        # The Cortex-A72 has no 16K pages.
        return "virt,gic-version=3", "cortex-a76" if self.kernel == "16k" else "cortex-a72"

    def _command_line(self) -> str:
        # The x86 kernel's checks of its timers fail when the host is busy.
        options = ["console=ttyAMA0" if self.arch == ARM64 else
                   "console=ttyS0 no_timer_check tsc=reliable", _KERNEL_OPTIONS]
        # Under icount an idle guest's clock leaps ahead while it waits for the host's disk.
        options.append("sysctl.kernel.hung_task_timeout_secs=0" if self.icount else
                       "sysctl.kernel.hung_task_panic=1")
        # Under icount the CPUs run in turn, and an old Linux on x86 starves one that it is bringing
        # up unless its tick is one-shot and it has no delay loop to calibrate. The session does it.
        if self.icount and self.cpus > 1 and self.arch != ARM64 and self.kernel in ("5.10", "6.1"):
            options.append("maxcpus=1 lpj=4000000")
        # The PMU's part number would bring in mitigations that are very slow to emulate.
        if self.pmu:
            options.append("pti=off spec_rstack_overflow=off")
        return " ".join((*options, self.append))

    def qemu(self) -> list[str]:
        board, cpu = self._board()
        # With a host thread for each CPU, QEMU 7.2 can go on running code that another CPU has
        # patched, as registering a tracepoint does; and idle spinning starves a busy host.
        accelerator = "kvm" if self.kvm else "tcg,thread=single"
        program = str(emulator.get()) if self.pmu else f"qemu-system-{self.arch.gnu}"
        smp = f"{self.cpus},sockets={self.nodes}" if self.nodes > 1 else str(self.cpus)
        command = [program, "-nodefaults", "-no-user-config", "-no-reboot",
                   "-display", "none", "-machine", board, "-accel", accelerator,
                   "-cpu", self.cpu or ("host" if self.kvm else cpu), "-smp", smp,
                   "-m", str(self.memory), "-append", self._command_line()]
        if self.arch == ARM64:
            command += ["-global", "virtio-mmio.ioeventfd=off"]
        if self.pmu:
            command += ["-device", f"pmutap-pmu,part={PMUS[self.pmu][0]}"]
        for node in range(self.nodes if self.nodes > 1 else 0):
            cpus = "".join(f",cpus={cpu}" for cpu in range(node, self.cpus, self.nodes))
            command += ["-object", f"memory-backend-ram,id=node{node},size={self.memory // self.nodes}M",
                        "-numa", f"node,memdev=node{node}{cpus}"]
        if self.trace:
            command += ["-plugin", f"{emulator.tracer()},arg=file={escape(Path(self.trace))}"]
        if self.icount:
            # The seed decides the kernel's address and all its random numbers.
            command += ["-icount", "shift=0,sleep=off", "-seed", host.ENV.get("PMUTAP_SEED", "1"),
                        "-rtc", "base=2027-01-01,clock=vm"]
        return command
