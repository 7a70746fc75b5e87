#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.1,6.12
# Debian's own perf on the module, where it takes a PMU.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/compat/served.sh"

test_stat_scales_15_multiplexed_events() {
	local events count share rest

	events=$(printf 'instructions:u,%.0s' {1..15})
	served perf stat -x, -o counts -e "${events%,}" quarters 1000
	expect_eq 15 "$(grep -c instructions counts)"
	while IFS=, read -r count _ _ _ share rest; do
		expect_between 980e6 1020e6 "$count"
		expect_between 35 45 "$share"
	done < <(grep instructions counts)
}

test_stat_named_pmu_event() {
	local pmu=(/sys/bus/event_source/devices/armv8*)

	served perf stat -x, -o counts -e "${pmu[0]##*/}/inst_retired/u" quarters 100
	expect_match "of PMU [0-9]+, .*served by the module" "$(cat said)"
	expect_between 100e6 101e6 "$(awk -F, '/inst_retired/ { print $1 }' counts)"
}

tap_main "$@"
