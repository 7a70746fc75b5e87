# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A guest that has never seen pmutap, with what it takes to install it.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

KERNEL=6.1

stock_vm() {
	"$PMUTAP_SRC/scripts/vm" --kernel $KERNEL --no-load --cpus 1 \
		--arch "$(uname -m | sed s/aarch64/arm64/)" "$@"
}

guest_release() {
	stock_vm -- uname -r
}

# install_in_guest RELEASE packages|tree: from the current directory; see in-guest.
install_in_guest() {
	local package packages=()

	for package in dkms dpkg passwd udev "linux-headers-$1"; do
		packages+=(--package "$package")
	done
	stock_vm "${packages[@]}" --timeout 0 --share . -- /src/selftests/install/in-guest "$2"
	expect_eq removed "$(<progress)"
}
