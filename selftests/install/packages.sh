#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=2400
# The packages of "make deb", from installation to removal, in a guest that has never seen pmutap.
#
# An emulated compiler needs over ten minutes for the module. So the host compiles the package's
# sources, with DKMS's command and the guest kernel's headers, and in the guest DKMS gets that module
# when it calls make. With DKMS_IN_GUEST=1 the guest does compile.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

# compile_on_host RELEASE
compile_on_host() {
	"$PMUTAP_SRC/scripts/install-deps" "linux-headers-$1"
	dpkg-deb -x pmutap-dkms_*.deb unpacked
	make -s -j"$(nproc)" KERNELRELEASE="$1" KCFLAGS=-g0 -C "/lib/modules/$1/build" \
		M="$(realpath unpacked/usr/src/pmutap-*)"
	cp unpacked/usr/src/pmutap-*/pmutap.ko .
}

test_dkms_installs_a_module_that_records() {
	local vm=("$PMUTAP_SRC/scripts/vm" --kernel 6.1 --no-load --arch "$(uname -m | sed s/aarch64/arm64/)")
	local package packages=() release

	make -s -C "$PMUTAP_SRC" deb
	cp "$PMUTAP_SRC"/build/deb/*.deb .
	release=$("${vm[@]}" -- uname -r)
	[ -n "${DKMS_IN_GUEST-}" ] || compile_on_host "$release"
	for package in dkms dpkg passwd udev "linux-headers-$release"; do
		packages+=(--package "$package")
	done
	"${vm[@]}" "${packages[@]}" --timeout 0 --share . -- /src/selftests/install/in-guest
	expect_eq removed "$(<progress)"
}

tap_main "$@"
