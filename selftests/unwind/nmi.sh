#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Walks by table from an NMI: nmi-clock's, the direct and the shared counters', and a pseudo-NMI.
# guests: icount+smp arch=x86_64 kernel=6.12
# guests: pmu-intel+icount kernel=6.12
# guests: pmu-intel+nowatchdog+icount kernel=6.12,debug
# guests: pseudo-nmi+icount arch=arm64 kernel=debug
# shellcheck source=selftests/unwind/common.bash
. "$PMUTAP_SRC/selftests/unwind/common.bash"

export PERF_BUILDID_DIR=$PWD/cache

# On the last CPU, since a busy first one would starve nmi-clock's pacer in the emulator.
record_from_nmi() {
	record -F 2000 -g -- taskset -c $(($(nproc) - 1)) "$@"
	expect_match 'on its module; stacks: by table; interrupts: NMI$' "$(perf report --header-only)"
	expect_balance
	our_stacks >stacks
}

# Most of the run comes after the tables are loaded, so the module has walked most of these.
test_user_code() {
	record_from_nmi awkward 300 prologues
	expect_only ';saver$' '^awkward;_start;__libc_start_main;[^;]+;main;visit;in_prologues;saver'
}

test_kernel_code_that_has_user_memory_open() {
	record_from_nmi dd if=/dev/zero of=/dev/null bs=1M count=300
	expect_only ';vfs_read;.*(clear_user|read_zero|rep_stos)' \
		'^dd;[^;]+;__libc_start_main;.*read;.*;ksys_read;vfs_read;.*'
}

tap_main "$@"
