# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests that run somebody else's perf client.
# shellcheck source=/dev/null
. "$PMUTAP_SRC/selftests/lib/tap.sh"

# served COMMAND...: run it so that no event can reach the kernel's perf, and see
# that some reached the module.  What it says is in ./said.
served() {
	pmutap run --strict -v -- "$@" 2>said || fail "'$*' exited with $?:"$'\n'"$(tail -20 said)"
	grep -q "served by the module" said || fail "'$*' opened nothing on the module"
}

# unaided COMMAND...: the same, but with the kernel's perf there for the asking, as users run it.
unaided() {
	pmutap run -v -- "$@" 2>said || fail "'$*' exited with $?:"$'\n'"$(tail -20 said)"
	grep -q "served by the module" said || fail "'$*' opened nothing on the module"
	! grep -E "served by the kernel|takes over" said || fail "'$*' used the kernel's perf"
}

# taken_over REASON COMMAND...: it must work, on the kernel's perf, and be told why just once.
taken_over() {
	pmutap run -- "${@:2}" 2>said || fail "'${*:2}' exited with $?:"$'\n'"$(tail -20 said)"
	expect_match "$1.*So the kernel's perf takes over" "$(<said)"
	expect_eq 1 "$(grep -c 'takes over' said)"
}

# perf_test NAME: one case of "perf test", which must pass unless it fails on the kernel too.
# In a child of its own, newer perf would take the library's descriptor of the device for a leak.
perf_test() {
	pmutap run --strict -v -- perf test --dont-fork -v "$1" 2>said || true
	if ! grep -qw 'Ok$' said; then
		perf test --dont-fork "$1" 2>on-kernel || true
		grep -qw 'Ok$' on-kernel || skip "needs a kernel whose own perf passes '$1'"
		fail "'$1' passes only on the kernel's perf:"$'\n'"$(tail -20 said)"
	fi
	grep -q "served by the module" said || fail "'$1' opened nothing on the module"
}
