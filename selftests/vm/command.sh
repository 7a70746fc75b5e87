#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=900
# scripts/vm passes a command's input, output, files and status on, and notices a sick kernel.
# shellcheck source=/dev/null disable=SC2016
. "$PMUTAP_SRC/selftests/lib/tap.sh"

vm() {
	"$PMUTAP_SRC/scripts/vm" --no-load "$@"
}

test_the_command_is_as_if_local() {
	mkdir 'a, b'
	head -c 300000 /dev/urandom >input
	echo before >'a, b/old'
	expect_status 42 vm --share 'a, b' -- sh -c \
		'sleep 999 & cat; cat old >new; printf "%s\n" "$1" >/dev/stderr; exit 42' - "it's \$x" \
		<input >out 2>err
	cmp input out
	expect_eq before "$(<'a, b/new')"
	expect_eq "it's \$x" "$(tail -n 1 err)"
}

test_an_icount_guest_repeats() {
	local run

	for run in first second; do
		vm --icount --cpus 1 -- sh -c 'cat /src/README.md /usr/bin/strace >/dev/null; date +%s.%N
			grep -m 1 _stext /proc/kallsyms; cat /proc/sys/kernel/random/uuid' </dev/null >$run
	done
	expect_eq 3 "$(wc -l <first)"
	cmp first second
}

test_a_kernel_warning_fails_the_run() {
	expect_status 121 vm -- modprobe misbehave how=warn 2>err
	expect_match '^vm: the kernel complained: .*WARNING' "$(<err)"
}

test_a_module_that_stays_fails_the_run() {
	expect_status 121 vm --icount --cpus 1 -- modprobe misbehave how=pin 2>err
	expect_match '^vm: the module misbehave would not unload' "$(<err)"
}

test_a_dead_guest_has_its_own_status() {
	expect_status 122 vm -- sh -c 'echo b >/proc/sysrq-trigger' 2>err
	expect_match '^vm: the guest died' "$(<err)"
}

test_a_hang_runs_out_of_time() {
	expect_status 124 vm --timeout 1 -- sleep infinity 2>err
	expect_match '^vm: the guest did not finish' "$(<err)"
}

test_bad_options_are_refused() {
	expect_status 2 vm --share missing -- true 2>err
	expect_match 'missing is not a directory' "$(<err)"
	expect_status 120 vm --arch x86_64 --kernel 16k -- true 2>err
	expect_match 'no 16k kernel for x86_64' "$(<err)"
}

tap_main "$@"
