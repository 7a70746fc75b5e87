#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tables of what other linkers and compilers make. Without the module, the recorder walks by them.
# guests: host
# shellcheck source=selftests/unwind/common.bash
. "$PMUTAP_SRC/selftests/unwind/common.bash"

FIXTURES=$PMUTAP_SRC/selftests/unwind/fixtures
# shellcheck disable=SC2034
RECORD=(pmutap record --backend perf -e cpu-clock:u -F 4000)
MAIN='^program;_start;__libc_start_main[^;]*;[^;]+;main'

need() {
	command -v "$1" >/dev/null || skip "needs $1"
}

profile() {
	need_kernel_perf
	export PERF_BUILDID_DIR=$PWD/cache
	record "${@:--g}" -- ./program
	our_stacks >stacks
}

build_calls() {
	gcc -O2 -fomit-frame-pointer -fno-builtin "$FIXTURES/calls.c" "$@" -o program
}

test_the_plt_of_every_linker() {
	local linker

	for linker in bfd gold lld mold; do
		need ld.$linker
		build_calls -fuse-ld=$linker -Wl,-z,lazy
		profile
		expect_only 'abs[@$]plt$' "$MAIN;calls;abs[@\$]plt"
		expect_match 'without the module.* costs more' "$(<log)"
		# The loader works for up to a millisecond before main(), which must be well under the 1%.
		RUN_MS=500 LD_BIND_NOT=1 profile
		expect_between 99 100 "$(share "$MAIN" stacks)"
		profile --call-graph dwarf,1024
		expect_only 'abs[@$]plt$' "$MAIN;calls;abs[@\$]plt"
	done
}

test_static_and_with_debug_frames_only() {
	local flags

	for flags in -static '-g -gz -fno-asynchronous-unwind-tables -fno-unwind-tables' -Wl,--build-id=none; do
		# shellcheck disable=SC2086
		build_calls $flags
		profile
		expect_only ';calls(;|$)' "$MAIN;calls.*"
	done
}

test_code_without_rules_is_marked() {
	build_calls -fno-asynchronous-unwind-tables -fno-unwind-tables -DCLEAR_FRAME_POINTER
	profile
	expect_only ';calls$' '^program;\[cut: cannot unwind\];calls'
	expect_match 'marked as cut: .* in code that cannot be unwound' "$(<log)"
	expect_match 'program has no unwind tables' "$(pmutap report 2>&1)"
}

test_stripped_go() {
	need go
	GOCACHE=$PWD/go CGO_ENABLED=0 go build -o program "$FIXTURES/leaf.go"
	cp program named
	strip program
	need_kernel_perf
	record -N -g -- ./program
	mv named program
	our_stacks >stacks
	expect_only ';main.leaf$' '^program;runtime.goexit[^;]*;runtime.main;main.main;main.caller;main.leaf'
}

test_tables_are_cached_by_build_id() {
	local table

	build_calls
	profile
	table=$(echo cache/.pmutap/"$(readelf -n program | awk '/Build ID/ { print $3 }')"-*/table)
	cp "$table" built
	touch -d 2001-01-01 "$table"
	profile
	expect_eq 2001 "$(date -r "$table" +%Y)"
	truncate -s -2 "$table"
	profile
	cmp built "$table"
	expect_only ';calls(;|$)' "$MAIN;calls.*"
}

test_three_million_rows() {
	python3 "$FIXTURES/rows.py" 3000000 >rows.s
	echo 'int last_function(int);' >rows.h
	build_calls rows.s -DCALLED=last_function -include rows.h
	profile
	expect_only ';last_function$' "$MAIN;calls;last_function"
	expect_between 18000000 18100000 "$(stat -c %s cache/.pmutap/*/table | sort -n | tail -n 1)"
	expect_eq 0 "$(closing 'lost (ring full)')"
}

tap_main "$@"
