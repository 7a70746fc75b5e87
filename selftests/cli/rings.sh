#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The size of a recording's rings.
# guests: icount arch=x86_64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

# The last scan has a sample for every thread, and nobody drains the ring meanwhile.
test_the_wall_clock_has_room_for_5000_idle_threads() {
	start_crowd 5000
	record -N -e wall-clock -g -p "$crowd" --duration 0.5
	expect_between 5001 20000 "$(closing kept)"
	expect_eq "$(closing 'samples taken')" "$(closing kept)"
}

test_a_lack_of_memory_is_not_blamed_on_the_locking_limit() {
	expect_status 1 prlimit --as=$((256 << 20)) "${RECORD[@]}" -e cpu-clock -m 256M -- true 2>log
	expect_match 'no memory for rings of 256' "$(<log)"
	expect_eq 0 "$(grep -c 'ulimit -l' log)"
}

tap_main "$@"
