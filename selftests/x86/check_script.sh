#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# scripts/check-x86-counters. A guest has no counters, so it can only refuse.
# guests: smp arch=x86_64 kernel=6.12
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

check=$PMUTAP_SRC/scripts/check-x86-counters
export TURNS=1000

test_stops_without_counters() {
	expect_status 2 "$check" >out 2>&1
	expect_match 'virtual machine' "$(<out)"
}

test_refuses_a_malformed_check() {
	expect_status 2 "$check" cycles 2>out
	expect_match 'EVENT:PERCENT' "$(<out)"
}

tap_main "$@"
