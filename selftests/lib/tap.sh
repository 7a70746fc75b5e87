# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For shell tests: define functions test_NAME, then call tap_main "$@".
# Each runs in a subshell, under set -eu -o pipefail, in an empty directory of its own.
# A function setup_once runs before them all, in $TAP_SHARED. "-t NAME" runs one case.

fail() {
	echo "$*" >&2
	# From a pipeline or a command substitution, exit alone would not end the case.
	: >"$tap_state/failed"
	exit 1
}

# skip REASON: names the capability that is missing.
skip() {
	echo "$*" >"$tap_state/skipped"
	exit 0
}

# expect_eq WANT GOT
expect_eq() {
	[ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: expected '$1', got '$2'"
}

# expect_between LOW HIGH GOT: inclusive; fractions are allowed.
expect_between() {
	[[ $3 =~ ^-?[0-9]+(\.[0-9]+)?$ ]] && awk "BEGIN { exit !(($1) <= $3 && $3 <= ($2)) }" && return
	fail "line ${BASH_LINENO[0]}: expected $1 to $2, got '$3'"
}

# expect_match REGEX TEXT: some line of TEXT matches.
expect_match() {
	grep -qE -e "$1" <<<"$2" || fail "line ${BASH_LINENO[0]}: nothing matches '$1' in:"$'\n'"$2"
}

# expect_status STATUS COMMAND...
expect_status() {
	local status=0

	"${@:2}" || status=$?
	[ "$status" = "$1" ] || fail "line ${BASH_LINENO[0]}: '${*:2}' exited with $status, not $1"
}

# as_user COMMAND...: in a guest, as the plain user "tester".
as_user() {
	HOME=/home/tester setpriv --reuid=1000 --regid=1000 --clear-groups "$@"
}

# wait_for COMMAND...: until it succeeds. The runner's time limit is the only one.
wait_for() {
	until "$@"; do
		sleep 0.05
	done
}

tap_run() {
	# What the last case left to the kernel's workers must not take its time out of this one.
	[ "${PMUTAP_ICOUNT-}" != 1 ] || sleep 0.3
	(
		cd "$2" || exit
		set -Eeu -o pipefail
		trap 'echo "line $LINENO: status $? from: $BASH_COMMAND" >&2' ERR
		"$1"
	) >"$tap_state/log" 2>&1
	# Testing the subshell directly would turn set -e off inside it.
	# shellcheck disable=SC2181
	[ $? = 0 ] || : >"$tap_state/failed"
	[ ! -s "$tap_state/log" ] || awk '{ print "# " $0 }' "$tap_state/log"
}

tap_main() {
	local names=() name number=0 status=0 setup=

	set +e
	if [ "${1-}" = -t ]; then
		names=("test_${2#test_}")
	else
		mapfile -t names < <(compgen -A function test_)
	fi
	tap_root=$(mktemp -d)
	trap 'rm -rf "$tap_root"' EXIT
	export TAP_SHARED=$tap_root/shared
	chmod 755 "$tap_root"
	mkdir -m 1777 "$TAP_SHARED" "$tap_root/setup" "${names[@]/#/$tap_root/}" \
		"${names[@]/#/$tap_root/state-}" || exit

	echo "1..${#names[@]}"
	tap_state=$tap_root/setup
	if declare -F setup_once >/dev/null; then
		tap_run setup_once "$TAP_SHARED"
		[ ! -e "$tap_state/failed" ] && [ ! -e "$tap_state/skipped" ] || setup=stopped
	fi
	for name in "${names[@]}"; do
		if [ -z "$setup" ]; then
			tap_state=$tap_root/state-$name
			tap_run "$name" "$tap_root/$name"
		fi
		if [ -e "$tap_state/failed" ]; then
			echo "not ok $((++number)) ${name#test_}"
			status=1
		elif [ -e "$tap_state/skipped" ]; then
			echo "ok $((++number)) ${name#test_} # SKIP $(<"$tap_state/skipped")"
		else
			echo "ok $((++number)) ${name#test_}"
		fi
	done
	exit $status
}
