#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=2400
# The packages of "make deb", from installation to removal, in a guest that has never seen pmutap.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/install/clean-guest.bash"

test_dkms_installs_a_module_that_records() {
	make -s -C "$PMUTAP_SRC" deb
	cp "$PMUTAP_SRC"/build/deb/*.deb .
	install_in_guest "$(guest_release)" packages
}

tap_main "$@"
