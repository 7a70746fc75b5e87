#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=extra timeout=2400
# The packages of "make deb", from installation to removal, in a guest that has never seen pmutap.
# It has Debian's newest kernel and compiler, so the probes of src/compat/ have most to find.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/install/clean-guest.bash"

test_dkms_installs_a_module_that_records() {
	# shellcheck disable=SC2034 # stock_vm reads it
	KERNEL=latest
	make -s -C "$PMUTAP_SRC" deb
	cp "$PMUTAP_SRC"/build/deb/*.deb .
	install_in_guest "$(guest_release)" packages
}

tap_main "$@"
