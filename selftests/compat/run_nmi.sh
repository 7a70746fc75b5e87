#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount+smp arch=x86_64 kernel=6.12
# pmutap run gives the NMI clock to a client that knows only cpu-clock.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/compat/served.sh"

# The load has interrupts off for 30% of its time.
test_the_client_sees_code_with_interrupts_off() {
	modprobe irqs_off
	expect_eq 0 "$(served perf_client irqs-off)"
	expect_between 27 33 "$(pmutap run --strict --clock nmi -- perf_client irqs-off)"
}

test_pacers_reach_the_module() {
	expect_eq module "$(pmutap run --clock nmi --pacers 0-1 -- perf_client open 1:0:1000000)"
	expect_eq EINVAL "$(pmutap run --clock nmi --pacers 1 -- perf_client open 1:0:1000000 2>said)"
	expect_match '^pmutap run: cpu-clock: .*two' "$(<said)"
}

tap_main "$@"
