#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# scripts/check-hardware where there are counters. On x86-64 the NMI watchdog is on.
# guests: icount arch=arm64 kernel=6.12 suite=debug
# guests: pmu-intel+icount kernel=6.12 suite=debug
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

export TURNS=100000 SPIN_MS=100

test_both_ways_agree_with_perf() {
	local watchdog

	watchdog=$(sysctl -en kernel.nmi_watchdog)
	"$PMUTAP_SRC/scripts/check-hardware" --stop-watchdog --only counts,profiles cycles:2
	expect_eq '2 shared 2 direct 3 shared 3 direct 3 clock' \
		"$(awk '$NF == "ok" { print $2 }' hardware-report.txt | uniq -c | xargs)"
	expect_match '^CPU model name: .' "$(<hardware-report.txt)"
	expect_eq "$watchdog" "$(sysctl -en kernel.nmi_watchdog)"
	[ -c /dev/pmutap ] || fail "it unloaded a module that it had not loaded"
}

tap_main "$@"
