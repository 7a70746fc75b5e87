#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each library call and module parameter of a release still exists.
# guests: icount arch=arm64 kernel=6.12
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

listed() {
	sort -u "$PMUTAP_SRC"/selftests/released/data/*/"$1" | grep .
}

test_every_library_call_has_its_version() {
	listed symbols | python3 -c '
import ctypes, sys
dlvsym = ctypes.CDLL(None).dlvsym
dlvsym.restype, dlvsym.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p]
library = ctypes.CDLL("/usr/local/lib/libpmutap.so.1")
lost = [name for name in sys.stdin.buffer.read().split() if not dlvsym(library._handle, name, b"LIBPMUTAP_1.0")]
sys.exit(f"the library has lost {lost}" if lost else 0)'
}

test_every_module_parameter_exists() {
	expect_eq '' "$(listed parameters | comm -23 - <(ls /sys/module/pmutap/parameters))"
}

tap_main "$@"
