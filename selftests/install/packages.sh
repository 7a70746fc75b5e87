#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=2400
# The packages of "make deb", from installation to removal, in a guest that has never seen pmutap.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

test_dkms_installs_a_module_that_records() {
	local vm=("$PMUTAP_SRC/scripts/vm" --kernel 6.1 --no-load --cpus 1 --arch "$(uname -m | sed s/aarch64/arm64/)")
	local package packages=() release

	make -s -C "$PMUTAP_SRC" deb
	cp "$PMUTAP_SRC"/build/deb/*.deb .
	release=$("${vm[@]}" -- uname -r)
	for package in dkms dpkg passwd udev "linux-headers-$release"; do
		packages+=(--package "$package")
	done
	"${vm[@]}" "${packages[@]}" --timeout 0 --share . -- /src/selftests/install/in-guest
	expect_eq removed "$(<progress)"
}

tap_main "$@"
