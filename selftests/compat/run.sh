#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.1
# guests: icount arch=x86_64 kernel=6.12
# pmutap run and its library, with a client that says who served it.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

CYCLES=0:0
CPU_CLOCK=1:0
DUMMY=1:9
SAMPLED_FAULTS=1:2:1
ALIGNMENT_FAULTS=1:7
BPF_OUTPUT=1:10

# client [OPTION...] -- ACTION...: what the client prints, on one line; the rest goes to ./said.
client() {
	local options=()

	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	pmutap run "${options[@]}" -- perf_client "${@:2}" 2>said | paste -sd ' '
}

tracepoint() {
	local tracing=/sys/kernel/tracing

	[ -d $tracing/events ] || mount -t tracefs none $tracing
	echo "2:$(cat $tracing/events/sched/sched_switch/id)"
}

test_events_go_to_whoever_serves_them() {
	expect_eq "kernel" "$(perf_client open $CPU_CLOCK)"
	expect_eq "module module kernel kernel kernel kernel ENOENT" \
		"$(client -- open $CPU_CLOCK $DUMMY "$(tracepoint)" $BPF_OUTPUT $ALIGNMENT_FAULTS \
			$SAMPLED_FAULTS 12345:0)"
	expect_eq "" "$(cat said)"
}

test_pmu_events_go_to_the_module() {
	local type

	if [ "$(uname -m)" != aarch64 ]; then
		expect_eq ENOENT "$(client -- open $CYCLES)"
		return
	fi
	type=$(cat /sys/bus/event_source/devices/armv8*/type)
	expect_eq "module module module" "$(client -- open $CYCLES 4:17 "$type:17")"
}

test_strict_passes_nothing_on() {
	expect_eq "module ENOENT ENOENT EOPNOTSUPP" \
		"$(client --strict -- open $CPU_CLOCK "$(tracepoint)" $ALIGNMENT_FAULTS $SAMPLED_FAULTS)"
	expect_match "tracepoint event .*--strict" "$(cat said)"
}

test_verbose_names_each_server() {
	client -v -- open $CPU_CLOCK $BPF_OUTPUT $SAMPLED_FAULTS >/dev/null
	expect_match "cpu-clock, pid 0, CPU -1: served by the module" "$(sed -n 1p said)"
	expect_match "bpf-output, .*: served by the kernel" "$(sed -n 2p said)"
	expect_match "page-faults, .*: refused by the module: Operation not supported" "$(sed -n 3p said)"
	expect_match "page-faults, .*: served by the kernel" "$(sed -n 4p said)"
}

test_groups_and_rings_do_not_mix() {
	local action

	for action in "group $CPU_CLOCK $ALIGNMENT_FAULTS" "group $ALIGNMENT_FAULTS $CPU_CLOCK" \
		"share $CPU_CLOCK $ALIGNMENT_FAULTS" "share $ALIGNMENT_FAULTS $CPU_CLOCK"; do
		# shellcheck disable=SC2086 # three words
		expect_match " EINVAL$" "$(client -- $action)"
		expect_match "cannot share a group or a ring" "$(cat said)"
	done
}

test_groups_and_rings_of_one_kind_work() {
	expect_eq "module module" "$(client -- group $CPU_CLOCK $DUMMY)"
	expect_eq "kernel kernel" "$(client -- group $BPF_OUTPUT $ALIGNMENT_FAULTS)"
	expect_eq "module module shared" "$(client -- share $CPU_CLOCK $DUMMY)"
}

test_prctl_reaches_both() {
	expect_eq "module 00 11 00" "$(client -- prctl)"
}

test_other_calls_are_left_alone() {
	expect_eq "3 untouched EDOM EBADF EFAULT EFAULT" "$(client -- other-calls)"
}

test_a_client_may_close_every_descriptor() {
	expect_eq "module module kept" "$(client -- close-everything)"
}

test_children_and_other_preloads_are_kept() {
	expect_eq module "$(pmutap run sh -c "perf_client open $CPU_CLOCK")"
	expect_match "^libm.so.6:/.*/libpmutap-preload.so$" \
		"$(LD_PRELOAD=libm.so.6 pmutap run printenv LD_PRELOAD)"
}

# The client runs for 60 ms and sleeps for 60, with a period of 2 ms.
test_options_reach_the_module() {
	local ms samples varied

	read -r ms samples varied <<<"$(client -- sample)"
	expect_between 58 62 "$ms"
	expect_eq 0 "$varied"

	read -r ms samples varied <<<"$(client --jitter -- sample)"
	expect_between 56 62 "$ms"
	expect_between $((samples - 2)) "$samples" "$varied"

	read -r ms samples varied <<<"$(client --clock wall -- sample)"
	expect_between 116 124 "$ms"
	expect_between 58 62 "$samples"

	read -r ms samples varied <<<"$(client --clock wall --idle-rate 50 -- sample)"
	expect_between 116 124 "$ms"
	expect_between 31 37 "$samples"

	read -r ms samples varied <<<"$(client --clock wall --min-wait 1s -- sample)"
	expect_between 58 62 "$ms"
}

# There are 1,500 periods. A sample is priced at 500 ns or more, and is paid for up to 64 samples
# late. With the savings of 100 ms and a debt as large, 0.1% buys 230 us.
test_the_budget_reaches_the_module() {
	expect_between 1400 1520 "$(client --budget 50 -- flood)"
	expect_between 1 524 "$(client --budget 0.1 -- flood)"
}

# These guests have one CPU, so no other can send it an NMI.
test_a_refused_clock_is_explained() {
	expect_match "^module E[A-Z]+$" "$(client --clock nmi -- open $CPU_CLOCK $CPU_CLOCK:1000000)"
	expect_match "^pmutap run: cpu-clock: .*(x86|CPU)" "$(cat said)"
}

test_a_static_binary_is_pointed_out() {
	pmutap run busybox true 2>said
	expect_match "warning: busybox is statically linked" "$(cat said)"
	expect_status 1 pmutap run --strict busybox touch ran
	[ ! -e ran ] || fail "--strict ran a static binary"
}

test_exit_statuses() {
	touch not-executable
	expect_status 7 pmutap run sh -c 'exit 7'
	expect_status 127 pmutap run no-such-command
	expect_status 126 pmutap run ./not-executable
	expect_status 2 pmutap run
	expect_status 2 pmutap run --clock sundial true
	expect_status 2 pmutap run --light true
	expect_status 2 pmutap run --budget 90 true
}

test_a_user_without_the_device_is_told_why() {
	expect_match "may not open /dev/pmutap; try: .*usermod" "$(as_user pmutap run true 2>&1 | paste -s || true)"
}

test_a_missing_library_is_named() {
	cp "$(command -v pmutap)" .
	expect_match "cannot find .*libpmutap-preload.so" "$(./pmutap run true 2>&1 || true)"
}

test_a_libbpf_profiler_runs_unmodified() {
	local stage server

	libbpf_profiler >kernel
	pmutap run --strict libbpf_profiler >module
	for server in kernel module; do
		expect_eq "served-by $server" "$(grep served-by $server | uniq)"
		expect_eq "frames 5" "$(grep frames $server)"
		expect_eq "second-link 17" "$(grep second-link $server)"
		for stage in attached closed-in-a-child event-closed; do
			expect_between 19 21 "$(sed -n "s/^$stage //p" $server)"
		done
		for stage in destroyed link-closed both-closed; do
			expect_eq "$stage 0" "$(grep "^$stage " $server)"
		done
	done
}

tap_main "$@"
