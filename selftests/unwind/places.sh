#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The module's stacks by table, in each place that is hard to unwind.
# guests: icount arch=x86_64 kernel=6.12
# guests: icount arch=arm64 kernel=6.12 suite=debug
# shellcheck source=selftests/unwind/common.bash
. "$PMUTAP_SRC/selftests/unwind/common.bash"

MAIN='^awkward;_start;__libc_start_main;[^;]+;main;visit'

export PERF_BUILDID_DIR

setup_once() {
	PERF_BUILDID_DIR=$TAP_SHARED/cache LD_BIND_NOT=1 record -e cpu-clock:u -g -- awkward 10 plt reload
}

# A flight recorder copies no stack, so the module has walked all of these. It keeps only the
# newest, from after the tables were loaded from the cache. The load gives way to that loading.
walked_by_module() {
	PERF_BUILDID_DIR=$TAP_SHARED/cache
	record -e cpu-clock:u -c 20011 --budget 50 --overwrite -m 64K -g -- chrt -i 0 awkward 30 "$1"
	our_stacks >stacks
}

test_prologues_epilogues_and_leaves() {
	walked_by_module prologues
	expect_only ';saver$' "$MAIN;in_prologues;saver"
	expect_only ';tiny$' "$MAIN;in_prologues;saver;tiny"
}

test_the_plt_and_lazy_binding() {
	walked_by_module plt
	expect_only '@plt$' "$MAIN;(in_plt;abs|clock|clock;[^;]+)@plt"
	LD_BIND_NOT=1 walked_by_module plt
	expect_between 80 100 "$(share ';in_plt;[^;]*ld-linux' stacks)"
	expect_only 'ld-linux' "($MAIN|^awkward;_start;__libc_start_main;[^;]+;exit);.*"
}

test_the_vdso() {
	walked_by_module vdso
	expect_only ';in_vdso;clock_gettime;' "$MAIN;in_vdso;clock_gettime;.*"
	expect_between 99 100 "$(share "$MAIN;" stacks)"
}

test_signal_handlers() {
	local place

	for place in handler altstack; do
		walked_by_module $place
		expect_only ';leaf$' "$MAIN;in_$place;(take_signal;)?g?(raise|signal);.*;on_signal;leaf"
	done
}

test_a_realigned_stack() {
	walked_by_module realigned
	expect_only ';use$' "$MAIN;in_realigned;realigned;use"
	expect_only ';realigned$' "$MAIN;in_realigned;realigned"
}

test_handwritten_rules() {
	walked_by_module assembly
	expect_only ';handwritten$' "$MAIN;in_assembly;handwritten"
	expect_only ';saver$' "$MAIN;in_assembly;handwritten;clobber;saver"
}

test_generated_code() {
	walked_by_module jit
	expect_only ';leaf$' "$MAIN;in_jit;[^;]+;leaf"
}

test_libraries_at_one_address() {
	walked_by_module reload
	expect_only ';leaf$' "$MAIN;in_reload;plugin_[ab];leaves;leaf"
	grep ';leaf ' stacks >leaves
	expect_between 30 70 "$(share ';plugin_a;' leaves)"
}

test_coroutines_and_threads() {
	walked_by_module coroutine
	expect_only ';leaf$' '^awkward;[^;[]*(\[libc[^;]*)?;leaves;leaf'
	walked_by_module thread
	expect_only ';leaf$' '^awkward;[^;]+;[^;]+;thread_main;leaves;leaf'
	expect_eq 0 "$(weight '\[cut.*;leaf$' stacks)"
}

# A callee that has saved the frame pointer, below a caller whose frame is found by it.
test_code_that_has_frame_pointers() {
	PERF_BUILDID_DIR=$TAP_SHARED/cache
	record -e cpu-clock:u -c 100003 --overwrite -m 64K -g -- chrt -i 0 deep 20 100
	our_stacks >stacks
	expect_between 95 100 "$(share '^deep;_start;__libc_start_main;[^;]+;main;' stacks)"
}

test_chains_from_before_the_tables_are_counted() {
	record -N -e cpu-clock:u --overwrite -g -- awkward 5 prologues
	our_stacks --samples >stacks
	expect_between 1 100 "$(weight 'cut: no table' stacks)"
	expect_match "marked as cut:.* $(weight 'cut: no table' stacks) for want of a table" "$(<log)"
}

test_depth_goes_to_1024() {
	walked_by_module recursion
	expect_only ';leaf$' "$MAIN;in_recursion(;descend)+;leaves;leaf"
	expect_eq 1001 "$(grep -m1 ';leaf ' stacks | grep -o ';descend' | wc -l)"
	walked_by_module endless_recursion
	expect_only ';leaf$' '^awkward;\[cut: too deep\](;descend)+;leaves;leaf'
	expect_eq 1022 "$(grep -m1 ';leaf ' stacks | grep -o ';descend' | wc -l)"
	expect_match 'marked as cut: .* too deep' "$(<log)"
}

tap_main "$@"
