#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host
# An emulator on an x86 host does not reorder as Arm does, so spin checks models
# of the barriers: each model holds with all of them, and fails without any one.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

# errors MODEL WITHOUT BARRIER...: what spin finds with all barriers but WITHOUT.
errors() {
	local model=$1 without=$2 barrier defines=()

	for barrier in "${@:3}"; do
		defines+=("-D$barrier=$([ "$barrier" = "$without" ] && echo 0 || echo 1)")
	done
	cp "$PMUTAP_SRC"/selftests/model/*.pml .
	spin "${defines[@]}" -a "$model.pml" >&2
	cc -w -DSAFETY -o pan pan.c
	./pan | sed -n 's/^pan:.*\(assertion violated\).*/\1/p; s/.*\(errors: 0\)$/\1/p'
}

check() {
	local barrier

	expect_eq "errors: 0" "$(errors "$1" nothing "${@:2}")"
	for barrier in "${@:2}"; do
		echo "without $barrier"
		expect_eq "assertion violated" "$(errors "$1" "$barrier" "${@:2}")"
	done
}

test_ring_needs_its_four_barriers_and_no_more() {
	check ring A_ACQUIRE_TAIL B_RELEASE_HEAD C_ACQUIRE_HEAD D_RELEASE_TAIL
}

test_no_record_follows_a_disable() {
	check stop ENTER_LOCK LEAVE_RELEASE HOLD_ACQUIRE
}

tap_main "$@"
