#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.12 timeout=900 suite=debug
# guests: icount arch=x86_64 kernel=6.12 timeout=900 suite=extra
# Files that stock perf recorded give the figures and the stacks that they should.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/cli/recording.bash"

# Nothing here depends on who took the samples, so they are the kernel's own.
perf_record() {
	perf record --no-buildid-cache --no-bpf-event "$@" 2>log || fail "perf record: $(<log)"
}

# From lines "SAMPLES PERIOD FILE FUNCTION", the sums for the workload and the kernel.
by_function() {
	awk '$3 ~ /^(shares|.kernel.kallsyms.)$/ && $4 !~ /^(\[|0x?0)|\+0x|@plt/ {
		samples[$3 " " $4] += $1
		period[$3 " " $4] += $2
	} END { for (name in samples) print name, samples[name], period[name] }' | sort
}

test_a_compressed_file_of_two_events_agrees_with_perf_report() {
	perf_record -z -g -e cpu-clock/period=50000/ -e page-faults/period=1/ -- shares 30
	pmutap report --no-children -n --show-total-period -t ' ' >table
	expect_eq 2 "$(grep -c ' samples, ' table)"
	cut -d ' ' -f 2- table | by_function >ours
	expect_match '^shares sixty ' "$(<ours)"
	perf report --stdio -q --no-children --no-group -g none -F sample,period,dso,sym |
		awk '{ print $1, $2, $3, $5 }' | by_function >perfs
	expect_eq "$(grep '^shares ' perfs)" "$(grep '^shares ' ours)"
	# perf names the first function of some of the kernel's sections after the section.
	expect_match '^.kernel.kallsyms. ' "$(<perfs)"
	expect_eq '' "$(comm -23 perfs ours | sed '/text_start/d; /text_end/d')"
}

test_a_pipe_has_its_frameless_leaves() {
	perf_record -g -e cpu-clock:u -c 50000 -o - -- leaves 20 | our_stacks -i - >stacks
	expect_between 40 55 "$(share ';frameless$' stacks)"
	# On x86 the caller's address is on the stack, which -g does not copy.
	[ "$(uname -m)" != aarch64 ] || expect_leaves stacks
}

test_dwarf_unwinds_debians_stripped_xz_up_to_main() {
	head -c 40000 /usr/bin/bash >input
	perf_record --call-graph dwarf -e cpu-clock -c 500000 -- xz -1 -T1 input
	our_stacks >stacks
	expect_between 50 100 "$(share ';lzma_code;' stacks)"
	expect_eq "$(weight ';lzma_code;' stacks)" \
		"$(weight '^xz;_start;__libc_start_main;[^;]*;main;(.*;)?lzma_code;' stacks)"
}

test_tracepoints_and_faults_with_their_data_agree_with_perf_script() {
	local events=(-g -d -e syscalls:sys_enter_read -e page-faults/period=1/) event file

	[ -d /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing
	perf_record "${events[@]}" -o file -- dd if=/dev/zero of=/dev/null count=50 status=none
	perf_record "${events[@]}" -o - -- dd if=/dev/zero of=/dev/null count=50 status=none >pipe
	for file in file pipe; do
		perf script -i "$file" -G -F event >names
		for event in syscalls:sys_enter_read page-faults; do
			our_stacks -i "$file" -e "$event" >stacks
			expect_between 20 1000 "$(weight '^dd;' stacks)"
			expect_eq "$(grep -c "$event" names)" "$(weight '' stacks)"
		done
	done
}

tap_main "$@"
