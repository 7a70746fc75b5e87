#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a file says about itself and the machine, as stock perf reads it.
# guests: icount arch=arm64 kernel=6.12
# guests: icount arch=x86_64 kernel=6.1
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

FILE=../shared/perf.data

setup_once() {
	date +%s.%N >before
	record -N -e '{cpu-clock:u,task-clock:u}' -- shares 100
	date +%s.%N >after
	perf report --header-only >header
}

# header KEY [FILE]
header() {
	sed -n "s/^# $1 *: //p" "${2:-$TAP_SHARED/header}"
}

# On arm64 an older perf leaves out the part's variant and revision.
cpu_model() {
	local id

	id=$(header cpuid "$@")
	[[ $id != 0x* ]] || id=$((id & ~0xf0000f))
	echo "$id"
}

test_perf_can_cut_it_by_time() {
	perf script -i $FILE -F time | tr -d ' :' >stamps
	expect_eq "$(head -n 1 stamps)" "$(header 'time of first sample')"
	expect_eq "$(tail -n 1 stamps)" "$(header 'time of last sample')"
	perf report -i $FILE --stdio --no-group --sort sym --time 10%/8 >out
	expect_match '^ +(9[0-9]|100)\.[0-9]+% +\[\.\] thirty' "$(<out)"
	expect_eq 0 "$(grep -c sixty out)"
}

test_samples_have_a_time_of_day() {
	local first

	first=$(date -d "$(perf script -i $FILE -F tod | sed -n 1p)" +%s.%N)
	expect_between "$(<"$TAP_SHARED/before")" "$(<"$TAP_SHARED/after") - 0.1" "$first"
}

test_the_group_is_known() {
	expect_eq '{cpu-clock:u,task-clock:u}' "$(header group)"
}

pmu_mappings() {
	header 'pmu mappings' "$@" | tr -d ' ' | tr , '\n' | sort -t = -k 1,1
}

test_the_machine_is_described_as_perf_does() {
	perf record -q --no-buildid --no-bpf-event -e dummy:u -- true
	perf report --header-only >theirs
	expect_match . "$(header cpuid theirs)"
	expect_eq "$(cpu_model theirs)" "$(cpu_model)"
	# Newer perf adds some that it has made up.
	expect_eq "$(pmu_mappings theirs | join -t = - <(ls /sys/bus/event_source/devices))" "$(pmu_mappings)"
}

test_a_pipe_has_the_same() {
	"${RECORD[@]}" -N -o - -e '{cpu-clock:u,task-clock:u}' -- shares 5 2>log |
		perf report --header --stdio -i - >out
	expect_eq "$(header cpuid)" "$(header cpuid out)"
	expect_match '^# clockid: monotonic' "$(<out)"
	expect_match '^# group: ' "$(<out)"
}

test_it_says_which_interrupt_sampled() {
	expect_eq 'pmutap, on its module; interrupts: maskable' "$(header 'perf version')"
	record -N -e page-faults:u -- true
	perf report --header-only >out
	expect_eq 'pmutap, on its module' "$(header 'perf version' out)"
}

tap_main "$@"
