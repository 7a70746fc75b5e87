#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What doctor and record say while the NMI watchdog holds the counters, on the register model.
# guests: icount+smp arch=x86_64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

MODULES=/lib/modules/$(uname -r)/extra
SETTING=/proc/sys/kernel/nmi_watchdog

restore() {
	umount $SETTING || :
	rmmod model_watchdog pmutap_on_model pmu_model || :
	insmod "$MODULES/pmutap.ko"
}

test_the_watchdog_is_named_with_its_cure() {
	grep -q AuthenticAMD /proc/cpuinfo || skip "needs a kernel that maps AMD's counters"
	trap restore EXIT
	rmmod pmutap
	insmod "$MODULES/pmu_model.ko" part=zen2
	insmod "$MODULES/pmutap_on_model.ko"
	pmutap doctor >out
	expect_match '^ok +PMU +hardware events work' "$(<out)"

	# The kernel's own watchdog cannot run here, so its setting is made to say what it would.
	insmod "$MODULES/model_watchdog.ko" period=1000000000
	echo 1 >setting
	mount --bind setting $SETTING
	expect_status 1 pmutap doctor >out
	expect_match '^PROBLEM +PMU +the NMI watchdog is on' "$(<out)"
	expect_match 'fix: sudo sysctl kernel.nmi_watchdog=0$' "$(<out)"

	expect_status 1 "${RECORD[@]}" -e cycles -- true 2>log
	expect_match 'cannot open cycles: .*NMI watchdog.*nmi_watchdog=0' "$(<log)"
}

tap_main "$@"
