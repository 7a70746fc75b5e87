#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A recording's files, when others remove them, take their name, or close our descriptors.
# guests: host
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

RECORD=(pmutap record --backend perf -N -e cpu-clock:u -F 2000)

setup_once() {
	need_kernel_perf
}

start_series() {
	start_crowd 0 20
	start_recorder -p "$crowd" --switch-output "$@"
}

says_more_than() {
	[ "$(grep -cE "$2" log)" -gt "$1" ] || ! kill -0 "$recorder"
}

# rotate [REGEX]: have the recorder finish its file, and wait until it says so.
rotate() {
	local said=${1-'^pmutap: wrote'} before

	before=$(grep -cE "$said" log || :)
	kill -USR2 "$recorder"
	wait_for says_more_than "$before" "$said"
}

samples_in_series() {
	local file

	for file in perf.data.2*; do
		our_stacks --samples -i "$file" || :
	done >all
	weight '' all
}

test_series_goes_on_when_its_files_are_removed() {
	start_series
	rotate
	rm perf.data*
	rotate 'perf.data was removed'
	work
	stop_recorder
	set -- perf.data*
	expect_eq 1 $#
	expect_match '^late;latecomer ' "$(our_stacks -i "$1")"
}

test_series_ends_in_order_when_its_directory_is_removed() {
	mkdir dir
	start_series -o dir/data
	rm -r dir
	kill -USR2 "$recorder"
	expect_status 1 wait "$recorder"
	expect_match 'cannot write dir/data: No such file' "$(<log)"
	expect_match 'samples taken' "$(tail -n 1 log)"
}

test_a_second_recorder_may_not_take_the_name() {
	start_series
	rotate
	expect_status 1 "${RECORD[@]}" -- touch ran 2>second
	expect_match 'another recorder is writing .* perf.data; name another with -o' "$(<second)"
	expect_eq '' "$(find . -name ran -o -name perf.data.old)"
	stop_recorder
}

test_perf_takes_the_name_and_nothing_is_mixed_or_lost() {
	start_series
	work
	perf record -q -N -e cpu-clock:u -- shares 10
	cp perf.data perfs
	rotate
	work
	rotate
	stop_recorder
	expect_match 'something else has taken the name perf.data' "$(<log)"
	cmp perfs perf.data
	expect_eq 4 "$(find . -name 'perf.data*' | wc -l)"
	expect_eq "$(closing kept)" "$(samples_in_series)"
	expect_eq 0 "$(weight '^shares' all)"
}

test_a_single_file_that_is_removed_is_not_passed_off_as_written() {
	record -- rm perf.data
	expect_match 'perf.data was removed' "$(<log)"
}

test_each_file_lists_only_its_own_binaries() {
	# shellcheck disable=SC2016
	record --switch-output -- sh -c '
		shares 5; kill -USR2 $PPID; until grep -q wrote log; do sleep 0.05; done; deep 1 5'
	set -- perf.data.*
	expect_eq shares "$(perf buildid-list -i "$1" | grep -oE '(shares|deep)$')"
	expect_eq deep "$(perf buildid-list -i "$2" | grep -oE '(shares|deep)$')"
}

test_standard_descriptors_that_are_closed() {
	"${RECORD[@]}" -- sh -c 'shares 20; [ ! -e /dev/fd/0 -a ! -e /dev/fd/1 -a ! -e /dev/fd/2 ]' \
		<&- >&- 2>&-
	expect_match '^shares;sixty ' "$(our_stacks)"
	expect_eq '' "$(grep corrupt export.log)"
	expect_status 1 "${RECORD[@]}" -o - -- true >&- 2>log
	expect_match 'cannot write standard output: Bad file descriptor' "$(<log)"
}

tap_main "$@"
