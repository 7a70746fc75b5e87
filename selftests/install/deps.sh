#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host
# What "make deps" and the test scripts say on other systems. Their package tools are mocks.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

setup_once() {
	unshare -rm true 2>/dev/null || skip "needs a mount namespace, for another /etc/os-release"
}

# mock NAME SCRIPT
mock() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# become ID: a system with the common tools, and none of Debian's.
become() {
	printf 'ID=%s\nPRETTY_NAME="Some %s"\n' "$1" "$1" >os-release
	mkdir bin
	for tool in awk cat comm dirname echo grep make realpath sed sort tr uname xargs; do
		ln -s "$(type -P $tool)" bin
	done
}

there() {
	# shellcheck disable=SC2016
	env -u MAKEFLAGS unshare -rm sh -c 'mount --bind os-release /etc/os-release &&
		PATH=$PWD/bin exec "$@"' - "$@" 2>said
}

test_dnf_is_given_what_is_missing() {
	become fedora
	mock dnf 'touch ran'
	mock rpm 'case "$*" in *libbpf-devel | *kernel-devel*) exit 1;; esac'
	expect_status 2 there make -C "$PMUTAP_SRC" deps
	expect_match "on Some fedora, run: sudo dnf install libbpf-devel kernel-devel-$(uname -r)$" "$(<said)"
	mock rpm true
	there "$PMUTAP_SRC/scripts/install-deps" build libs
	[ ! -e ran ] || fail "it ran dnf itself"
}

test_apt_is_given_what_is_missing() {
	become ubuntu
	mock apt-get 'touch ran'
	mock dpkg 'echo amd64'
	mock dpkg-query 'printf "installed %s\n" gcc, libc6-dev, llvm, "remake, make (= 4)"'
	expect_status 1 there "$PMUTAP_SRC/scripts/install-deps" build
	expect_match "on Some ubuntu, run: sudo apt-get install clang linux-tools-$(uname -r)$" "$(<said)"
	[ ! -e ran ] || fail "it ran apt-get itself"
}

test_guests_say_that_they_need_debian() {
	become fedora
	expect_status 120 there "$PMUTAP_SRC/scripts/vm" -- true
	expect_match 'need Debian 12 or 13, not Some fedora' "$(<said)"
}

tap_main "$@"
