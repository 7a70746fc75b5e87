#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: icount kernel=6.12
# DKMS compiles the module as one unit. There, C would silently make one variable of two files'
# variables of the same name; any other clash stops the build for the rt kernels.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

test_no_two_variables_share_a_name() {
	grep -q ' D init_task$' /proc/kallsyms ||
		skip "needs CONFIG_KALLSYMS_ALL, without which no program can name a variable"
	# A dot marks what is local to a function.
	grep -F '[pmutap]' /proc/kallsyms | awk '$2 ~ /^[abd]$/ && $3 !~ /[.$]/ { print $3 }' | sort >names
	expect_match '^timer_cpus$' "$(<names)"
	expect_eq '' "$(uniq -d names)"
}

tap_main "$@"
