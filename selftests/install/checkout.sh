#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guests: host suite=debug timeout=1200
# "make" and "make install" from a copy of the sources that has moved by the time they are used.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/install/clean-guest.bash"

staged() {
	make -s -C "$TAP_SHARED/clone" KRELEASE="$(<"$TAP_SHARED/release")" PREFIX=/opt/p "$@"
}

setup_once() {
	local headers

	headers=linux-headers-$(dpkg --print-architecture)
	"$PMUTAP_SRC/scripts/install-deps" "$headers" pkg-config
	dpkg-query -W -f '${Depends}' "$headers" | sed 's/linux-headers-//; s/ .*//' >release
	mkdir clone
	git -C "$PMUTAP_SRC" ls-files -z --cached --others --exclude-standard |
		tar -C "$PMUTAP_SRC" --null --ignore-failed-read -T - -c | tar -C clone -x
	staged -j"$(nproc)" >/dev/null
	staged install DESTDIR="$PWD/root"
	staged install DESTDIR="$PWD/removed again"
	staged uninstall DESTDIR="$PWD/removed again"
	mv clone moved
}

root() {
	echo "$TAP_SHARED/root$1"
}

test_the_module_is_for_the_kernel_asked_for() {
	local release

	release=$(<"$TAP_SHARED/release")
	expect_match "^$release " "$(modinfo -F vermagic "$(root "/lib/modules/$release/updates/pmutap.ko")")"
	expect_match 'GROUP="pmutap"' "$(<"$(root /etc/udev/rules.d/60-pmutap.rules)")"
}

test_a_program_builds_with_pkg_config() {
	local flags

	cat >use.c <<-'END'
		#include <errno.h>
		#include <pmutap.h>
		int main(void) { struct pmutap_info i = { sizeof(i) }; return pmutap_device_info(-1, &i) != -EBADF; }
	END
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$(root '') PKG_CONFIG_LIBDIR=$(root /opt/p/lib/pkgconfig) \
		pkg-config --cflags --libs libpmutap)
	gcc -Wall -Werror -o use use.c "${flags[@]}"
	LD_LIBRARY_PATH=$(root /opt/p/lib) ./use
}

test_the_library_exports_its_header_with_versions() {
	expect_eq "$(grep -oP '^\w.*?\b\Kpmutap_\w+(?=\()' "$(root /opt/p/include/pmutap.h)" | sort)" \
		"$(nm -D --defined-only "$(root /opt/p/lib/libpmutap.so)" |
			sed -n 's/.* T //p' | sed 's/@@LIBPMUTAP_.*//; t; s/$/ has no version/' | sort)"
}

complete_line() {
	COMP_WORDS=("$@")
	COMP_CWORD=$(($# - 1))
	_pmutap "$(root /opt/p/bin/pmutap)" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	printf '%s\n' "${COMPREPLY[@]}"
}

test_completion() {
	. "$(root /opt/p/share/bash-completion/completions/pmutap.bash)"
	expect_eq $'record\nreport' "$(complete_line pmutap re)"
	expect_eq --duration "$(complete_line pmutap record --dur)"
	expect_eq svg "$(complete_line pmutap export --format sv)"
}

test_each_command_has_a_manual_page() {
	local command commands

	. "$(root /opt/p/share/bash-completion/completions/pmutap.bash)"
	commands=$(complete_line pmutap '')
	expect_match '^record$' "$commands"
	for command in $commands; do
		[ -s "$(root "/opt/p/share/man/man1/pmutap-$command.1")" ] || fail "none for $command"
	done
}

test_a_private_prefix_on_a_live_system() {
	local release

	release=$(guest_release)
	[ "$release" = "$(<"$TAP_SHARED/release")" ] ||
		skip "the host has no headers of the guests' cached kernel, $release"
	mv "$TAP_SHARED/moved" tree
	install_in_guest "$release" tree
}

test_uninstall_leaves_no_file() {
	expect_match /opt/p/bin "$(find "$TAP_SHARED/removed again")"
	expect_eq '' "$(find "$TAP_SHARED/removed again" ! -type d)"
}

tap_main "$@"
