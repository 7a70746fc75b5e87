#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=2400
# On a debug kernel, scripts/vm looks for leaks before it reports success.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

test_a_leak_fails_the_run() {
	expect_status 121 "$PMUTAP_SRC/scripts/vm" --arch x86_64 --kernel debug --cpus 1 --no-load -- \
		modprobe misbehave how=leak 2>err
	expect_match '^vm: kmemleak found leaks' "$(<err)"
	expect_match 'comm "modprobe"' "$(<err)"
}

tap_main "$@"
