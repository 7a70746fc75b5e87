#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# scripts/check-x86-counters, where there are counters and the NMI watchdog is on.
# guests: pmu-amd+icount kernel=6.12 suite=debug
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

check=$PMUTAP_SRC/scripts/check-x86-counters
export TURNS=200000

test_leaves_the_watchdog_alone() {
	"$check" cycles:2 | tee out
	expect_match 'the direct way is not checked' "$(<out)"
	expect_eq 'shared shared' "$(awk '$NF == "ok" { print $2 }' out | xargs)"
}

test_checks_both_ways_when_asked() {
	"$check" --stop-watchdog branches:2 | tee out
	expect_eq 'shared shared direct direct' "$(awk '$NF == "ok" { print $2 }' out | xargs)"
	expect_eq 1 "$(</proc/sys/kernel/nmi_watchdog)"
}

tap_main "$@"
