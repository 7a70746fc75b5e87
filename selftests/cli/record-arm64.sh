#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Call chains that only arm64 has trouble with.
# guests: icount arch=arm64 kernel=6.1,6.12
# guests: vhe+icount arch=arm64 kernel=6.12
# shellcheck source=selftests/cli/recording.bash
. "$PMUTAP_SRC/selftests/cli/recording.bash"

test_frameless_leaf_has_its_caller_once() {
	record -e cycles:u --call-graph fp -F 10000 -- leaves 20
	read_with_both perf.data
	expect_leaves ours perfs
}

# Where the CPU cannot sign, the same code must simply run and resolve.
test_signed_return_addresses_resolve() {
	record -e cycles:u --call-graph fp -F 10000 -- leaves-signed 20
	our_stacks >ours
	expect_leaves ours
	perf_stacks >perfs
	# perf 6.1 cannot read the unwind tables of such code, so it adds the link
	# register, signed or not, as one more frame. The module's frames are the rest.
	expect_between 40 55 "$(share ';main;outer;caller;([^;]*;)?framed$' perfs)"
}

tap_main "$@"
