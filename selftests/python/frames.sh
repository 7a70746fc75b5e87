#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount arch=x86_64 kernel=6.12
# guests: icount arch=arm64 kernel=6.12 suite=debug
# guests: icount kernel=latest
# Python's frames, from Debian's own interpreter. Other versions run this through python/versions.
# shellcheck source=selftests/python/common.bash
. "$PMUTAP_SRC/selftests/python/common.bash"

# The percentage of the loops' time that is on its right line, where each has "COMMENT UNITS" of it.
rightly_placed() {
	pmutap report --python only --no-children --limit 0 --show-total-period --sort line -t ' ' >by-line 2>>export.log
	printf '%s\n' "$@" | awk '
		FILENAME == "-" { units[$1] = $2; all_units += $2; next }
		FILENAME != "by-line" { if ($NF in units) part["load.py:" FNR] = $NF; next }
		$NF in part { samples[part[$NF]] = $2; all += $2 }
		END {
			for (name in units) {
				share = samples[name] / all
				right += share < units[name] / all_units ? share : units[name] / all_units
			}
			print 100 * right
		}' - "$LOAD" by-line
}

test_known_splits_by_function_and_line() {
	local in_splits="^[^;]+;(.*;)?$MODULE;splits \(load.py\)"

	run_python splits
	expect_between 99 100 "$(rightly_placed 'light 1' 'heavy 3' 'generator 2' 'coroutine 2' \
		'callback 2' 'thread 2' 'method 2')"
	expect_nearly_only 'two_lines ' "$in_splits;two_lines \(load.py\)"
	expect_nearly_only 'generator ' "$in_splits;generator \(load.py\)"
	expect_nearly_only 'coroutine ' "$in_splits;awaiting \(load.py\);coroutine \(load.py\)"
	expect_nearly_only 'in_thread ' '_bootstrap \(threading.py\);[^;]*_bootstrap_inner[^;]*;[^;]*run \(threading.py\);in_thread '
	expect_nearly_only '__init__ \(load.py' "$in_splits;(Größe\.)?__init__ \(load.py\)"
	# The C library's frames stand between the Python that called it and the Python that it calls.
	expect_nearly_only 'callback ' "$in_splits;sort_in_c \(load.py\);[^(]*ffi[^(]*;qsort[^(]*;callback \(load.py\)"
	expect_eq 0 "$(weight '\(load.py\).*_PyEval|\[Python function\]' stacks)"

	our_stacks --python only >stacks
	expect_nearly_only 'callback ' "^[^;]+;$MODULE;splits \(load.py\);sort_in_c \(load.py\);callback \(load.py\) "
	our_stacks --python all >stacks
	expect_nearly_only 'callback ' ';qsort[^(]*;_PyEval_EvalFrameDefault[^(]*;callback \(load.py\)'

	# perf sees the same samples, with their native frames alone.
	perf script -F tid -G 2>perf.log | wc -l >count
	expect_eq "$(closing kept)" "$(<count)"
	expect_eq '' "$(<perf.log)"
}

test_frames_keep_their_places_while_the_loop_begins_and_ends() {
	run_python entries
	# In 3.12 a yield unlinks its frame some instructions before it leaves it, and those samples say so.
	expect_between 0 2 "$(share 'cut: unreadable.;items ' stacks)"
	sed -i '/cut: unreadable.;items /d' stacks
	expect_nearly_only 'items ' "$MODULE;entries \(load.py\);items \(load.py\)"
	expect_nearly_only 'entries .*<lambda> ' 'entries \(load.py\);sort_in_c \(load.py\);[^(]*;qsort[^(]*;[^;]*<lambda> '
	expect_nearly_only 'entries .*;qsort' 'entries \(load.py\);sort_in_c \(load.py\);[^(]*;qsort'
}

test_a_wait_for_the_gil_leads_to_its_holder() {
	record -e wall-clock -F 1000 -g -- "$PYTHON" -S "$LOAD" gil
	our_stacks --blame | grep 'victim (load.py)' >stacks
	# The rest is its own sleep.
	expect_between 80 100 "$(share 'GIL held by .*hog \(load.py\)' stacks)"
	expect_match 'of the GIL .*\[GIL\]' "$(pmutap waits 2>>export.log)"
}

tap_main "$@"
