#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: smp arch=arm64 kernel=6.12
# Debian's bpftrace, unmodified.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

# Its output goes through an event that only the kernel has, so --strict is out.
test_a_profile_probe_runs_on_the_module() {
	pmutap run -v -- bpftrace -c "$(command -v deep) 3 300" \
		-e 'profile:hz:499 /pid == cpid/ { @[comm, ustack(4)] = count(); }' >counts 2>said ||
		fail "bpftrace failed: $(<said)"
	expect_eq "$(nproc) module" \
		"$(sed -n 's/.*cpu-clock, .*served by the //p' said | uniq -c | xargs)"
	# It has no names for a process that has exited.
	expect_match '@\[deep, +([^] ]+ +){4}\]: [0-9]+' "$(paste -sd ' ' counts)"
}

tap_main "$@"
