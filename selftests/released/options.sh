#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each command and option of a release still exists.
# guests: host
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

# An option that wants a value takes the first --help for it, and may find that a bad one.
test_every_option_is_known() {
	local command option

	expect_match 'unrecognized option' "$(pmutap record --no-such-thing --help 2>&1)"
	expect_match 'invalid option' "$(pmutap record -% --help 2>&1)"
	sort -u "$PMUTAP_SRC"/selftests/released/data/*/options | grep . | while read -r command option; do
		pmutap "$command" "$option" --help --help >/dev/null 2>said || :
		! grep -E 'unrecognized option|invalid option|ambiguous|unknown command' said ||
			fail "pmutap $command has lost $option"
	done
}

tap_main "$@"
