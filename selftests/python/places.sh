#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=x86_64 kernel=6.12 suite=debug timeout=600
# guests: icount arch=arm64 kernel=6.12 suite=extra timeout=600
# Python's frames wherever the program is, and in each way of recording.
# shellcheck source=selftests/python/common.bash
. "$PMUTAP_SRC/selftests/python/common.bash"

IN_LOOP="$MODULE;two_lines \(load.py\)"

test_the_blocked_threads_of_a_running_program_whose_script_has_gone() {
	cp "$LOAD" load.py
	"$PYTHON" -S load.py crowd &
	program=$!
	trap 'kill $program' EXIT
	wait_for test -e ready
	rm load.py
	record -e wall-clock -g -p $program --duration 3s
	our_stacks >stacks
	expect_between "100 * 40 / 41 - 1" "100 * 40 / 41 + 1" "$(share ';sleeper \(load.py\);.*futex' stacks)"
	expect_between "100 / 41 - 0.5" "100 / 41 + 0.5" "$(share "$MODULE;crowd \(load.py\);" stacks)"
}

test_a_waker_has_its_frames() {
	record -e wall-clock -F 1000 -g -- "$PYTHON" -S "$LOAD" contend
	expect_match 'sleeper \(load.py\).* holder \(load.py\)' "$(pmutap waits 2>>export.log)"
}

test_a_shared_library_in_a_container() {
	local library

	library=$(echo /usr/lib/*/libpython3.*.so.1.0)
	mkdir root
	# shellcheck disable=SC2016
	record -e cpu-clock:u -F 10000 -g -- unshare -pmf sh -c \
		'mount -t tmpfs none root && cp "$0" root/libpython.so && exec embedded root/libpython.so -S "$1" two_lines' \
		"$library" "$LOAD"
	our_stacks >stacks
	expect_nearly_only 'two_lines ' "^embedded;_start;__libc_start_main;[^;]+;main;$IN_LOOP"
}

test_a_function_at_the_address_of_another_has_its_own_name() {
	local number

	run_python reuse
	grep '(file' stacks >made
	for number in {10..29}; do
		expect_between 4 6 "$(share "<module> \(file$number\);f$number \(file$number\)" made)"
	done
}

test_a_deep_stack_and_a_child() {
	run_python deep forks
	expect_eq 901 "$(grep -m 1 'deep .*in_thread' stacks | grep -o 'descend (load.py)' | wc -l)"
	expect_nearly_only 'forks .*in_thread ' "$MODULE;forks \(load.py\);in_thread \(load.py\)"
}

test_each_file_of_a_series_and_a_flight_recorder_has_the_names() {
	local file named=0

	record -e cpu-clock:u -F 10000 -g --switch-output=16K -- chrt -i 0 "$PYTHON" -S "$LOAD" two_lines two_lines two_lines
	for file in perf.data.*; do
		our_stacks -i "$file" >stacks || continue
		expect_eq 0 "$(weight '\[Python function\]' stacks)"
		[ "$(weight "$IN_LOOP" stacks)" = 0 ] || ((++named))
	done
	expect_between 2 100 $named

	record -e cpu-clock:u -F 10000 -g --overwrite -m 64K -- "$PYTHON" -S "$LOAD" two_lines two_lines two_lines
	our_stacks >stacks
	expect_eq 0 "$(weight '\[Python function\]' stacks)"
	expect_nearly_only 'two_lines ' "$IN_LOOP"
}

test_top_shows_functions() {
	"$PYTHON" -S "$LOAD" crowd &
	trap 'kill $!' EXIT
	wait_for test -e ready
	expect_match 'load.py +sleeper \(load.py\)' \
		"$(pmutap top --backend module -g -e wall-clock -p $! --stdio --iterations 2 2>log)"
}

test_a_plain_user_sees_those_of_their_own_program() {
	chmod 666 /dev/pmutap
	trap 'chmod 600 /dev/pmutap' EXIT
	as_user "${RECORD[@]}" -N -e cpu-clock:u -g -- "$PYTHON" -S "$LOAD" two_lines 2>log
	our_stacks >stacks
	expect_nearly_only 'two_lines ' "$IN_LOOP"
}

test_an_unknown_version_has_native_frames_and_a_note() {
	# Its own constant is the only place in the file that has the number by itself.
	"$PYTHON" -c '
import struct, sys
file = open(sys.executable, "rb").read()
open("python3", "wb").write(file.replace(struct.pack("<Q", sys.hexversion), struct.pack("<Q", 0x036300f0)))'
	chmod +x python3
	PYTHONHOME=/usr PYTHON=./python3 run_python two_lines
	expect_eq 0 "$(weight '\.py\)|Python function' stacks)"
	expect_match 'python3 is not one of the versions that can be read; use 3.9 to 3.14' "$(<export.log)"
}

tap_main "$@"
