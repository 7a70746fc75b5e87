#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=arm64 kernel=6.1 suite=extra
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
# With PERF_SAMPLE_CODE_PAGE_SIZE, which only the kernel has.
PAGE_SIZES=1:0:1000000:$((1 << 23))
TAKES_OVER="So the kernel's perf takes over"

need_perf_of_6_1() {
	[ "$PMUTAP_KERNEL" != 5.10 ] || skip "needs a kernel whose perf has the ABI of 6.1"
}

# client [OPTION...] -- ACTION...: what the client prints, on one line; the rest goes to ./said.
client() {
	local options=()

	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	pmutap run "${options[@]}" -- perf_client "${@:2}" 2>said | paste -sd ' '
}

# tracepoint [SYSTEM/NAME]
tracepoint() {
	local tracing=/sys/kernel/tracing

	[ -d $tracing/events ] || mount -t tracefs none $tracing
	echo "2:$(cat $tracing/events/"${1:-sched/sched_switch}"/id)"
}

test_events_go_to_whoever_serves_them() {
	expect_eq "kernel" "$(perf_client open $CPU_CLOCK)"
	expect_eq "module module kernel module kernel module module ENOENT ENOENT module" \
		"$(client -- open $CPU_CLOCK $DUMMY "$(tracepoint)" "r$(tracepoint):1" $BPF_OUTPUT \
			$ALIGNMENT_FAULTS $SAMPLED_FAULTS 12345:0 r12345:0 $CPU_CLOCK)"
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
	expect_eq "" "$(cat said)"
	expect_eq "module module" "$(client --counters shared -- open $CYCLES "$type:17")"
	expect_match "^pmutap run: the counters are shared" "$(cat said)"
}

test_strict_passes_nothing_on() {
	expect_eq "module module ENOENT EOPNOTSUPP" \
		"$(client --strict -- open $CPU_CLOCK "$(tracepoint)" $BPF_OUTPUT $PAGE_SIZES)"
	expect_match "bpf-output: .*--strict" "$(cat said)"
	expect_match "cpu-clock: .*page sizes" "$(cat said)"
}

test_verbose_names_each_server() {
	need_perf_of_6_1
	client -v -- open $CPU_CLOCK $BPF_OUTPUT $PAGE_SIZES >/dev/null
	expect_match "cpu-clock, pid 0, CPU -1: served by the module" "$(sed -n 1p said)"
	expect_match "bpf-output, .*: served by the kernel" "$(sed -n 2p said)"
	expect_match "cpu-clock, .*: refused by the module: Operation not supported" "$(sed -n 3p said)"
	expect_match "cpu-clock, .*: served by the kernel" "$(sed -n 4p said)"
}

test_groups_and_rings_of_one_kind_work() {
	expect_eq "module module module" "$(client -- group $CPU_CLOCK $DUMMY)"
	expect_eq "kernel kernel kernel" "$(client -- group $BPF_OUTPUT $ALIGNMENT_FAULTS)"
	expect_eq "module module shared module" "$(client -- share r$CPU_CLOCK:1000000 "r$(tracepoint):1")"
}

test_a_group_follows_a_member_to_the_kernel() {
	expect_eq "module module kernel kernel kernel" \
		"$(client -- group $CPU_CLOCK $DUMMY $BPF_OUTPUT $DUMMY)"
	expect_match "^pmutap run: bpf-output: only the kernel .*$TAKES_OVER" "$(cat said)"
	expect_eq 1 "$(wc -l <said)"

	# Nothing is gained by a move if the kernel lacks the member too.
	expect_eq "module ENOENT module module" "$(client -- group $CPU_CLOCK 12345:0 $DUMMY)"
	expect_eq "" "$(cat said)"
}

test_a_recording_goes_to_the_kernel_as_a_whole() {
	need_perf_of_6_1
	expect_eq "module kernel shared kernel" "$(client -- share r$DUMMY:1 r$BPF_OUTPUT:1)"
	expect_eq "kernel kernel shared kernel" "$(client -- share r$BPF_OUTPUT:1 r$DUMMY:1)"
	expect_eq "module kernel shared kernel" "$(client -- share r$DUMMY:1 r$PAGE_SIZES)"
	expect_match "page sizes.*$TAKES_OVER" "$(cat said)"
}

test_an_event_joins_a_ring_of_the_kernels() {
	expect_eq "kernel module shared kernel" "$(client -- share $BPF_OUTPUT $CPU_CLOCK)"
	expect_match "cannot share a ring.*$TAKES_OVER" "$(cat said)"
	expect_eq "module kernel EINVAL module" "$(client -- share $CPU_CLOCK $BPF_OUTPUT)"
	expect_match "cannot share a ring.*already in use" "$(cat said)"
}

test_a_filter_moves_the_recording() {
	local events=("r$DUMMY:1" "r$(tracepoint syscalls/sys_enter_write):1")

	expect_eq "module module 1 kernel" "$(client -- filter "${events[@]}")"
	expect_match "cannot filter a tracepoint.*$TAKES_OVER" "$(cat said)"

	expect_eq "module module EOPNOTSUPP 3 module" "$(client --strict -- filter "${events[@]}")"
	expect_match "cannot filter a tracepoint.*--strict forbids" "$(cat said)"
	expect_eq "module module EOPNOTSUPP 3 module" "$(client --clock wall -- filter "${events[@]}")"
	expect_match "cannot filter a tracepoint.*--clock" "$(cat said)"
}

test_events_in_use_do_not_move() {
	expect_eq "kernel module module module kernel" "$(client -- in-use r$BPF_OUTPUT:1)"
}

test_a_bpf_map_gets_an_event_of_the_kernels() {
	expect_eq "module stored kernel" "$(client -- map $CPU_CLOCK)"
	expect_eq "module EBADF module" "$(client --strict -- map $CPU_CLOCK)"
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
	expect_status 2 pmutap run --counters both true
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

	need_perf_of_6_1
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
