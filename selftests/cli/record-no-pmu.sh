#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# An x86 guest has no PMU, as most cloud guests have none.
# guests: icount+smp arch=x86_64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

# The emulator runs its CPUs in turn, and a busy first one would starve its pacer.
LOAD=(taskset -c 1 shares 30)

test_no_pmu_gives_a_named_fall_back() {
	record -N -F 2000 -- "${LOAD[@]}"
	expect_match 'sampling nmi-clock, which sees code with interrupts off' "$(<log)"
	expect_match 'cycles cannot be had: this machine has no ' "$(<log)"
	expect_match '^nmi-clock' "$(perf evlist)"
	expect_between 1 1000 "$(closing kept)"

	expect_status 1 "${RECORD[@]}" -e cycles -- true 2>log
	expect_match 'error: cannot open cycles: this machine has no ' "$(<log)"
}

test_pacers_can_be_chosen() {
	record -e nmi-clock:u --pacers 0-1 -F 2000 -- "${LOAD[@]}"
	expect_match '^shares;sixty ' "$(our_stacks)"
	expect_balance

	expect_status 1 "${RECORD[@]}" -e nmi-clock --pacers 1 -- true 2>log
	expect_match 'cannot open nmi-clock: .*two' "$(<log)"
}

# It is here because only x86 has a test module that burns time.
test_a_module_that_is_loaded_meanwhile_has_symbols() {
	export PERF_BUILDID_DIR=$PWD/cache
	[ ! -d /sys/module/irqs_off ] || rmmod irqs_off
	record -e cpu-clock:k -F 2000 -- sh -c 'modprobe irqs_off; echo 20 >/proc/irqs_off'
	rmmod irqs_off
	expect_match '\[irqs_off\] +irqs_on_work$' "$(pmutap report --limit 0 2>export.log)"
	expect_match '\[irqs_off\] +\[k\] irqs_on_work' "$(perf report --stdio --sort dso,symbol \
		--kallsyms cache/\[kernel.kallsyms\]/*/kallsyms)"
}

tap_main "$@"
