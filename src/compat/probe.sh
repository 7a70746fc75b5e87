#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# probe.sh LIST SYMVERS COMPILER FLAG...
# Prints the header that answers LIST for one kernel. Kbuild runs this.
set -euf

list=$1 symvers=$2
shift 2

# compiles COMPILER FLAG..., for $header and $text. Other warnings decide nothing.
compiles() {
	printf '#include <linux/types.h>\n#include <%s>\nvoid probe(void *p);\nvoid probe(void *p) { %s; }\n' \
		"$header" "$text" |
		"$@" -Wno-error -Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
			-Werror=int-conversion -fsyntax-only -x c -
}

# A fifth column is a namespace, which may be closed to us.
is_exported() {
	awk -v symbol="$text" '$2 == symbol && NF == 4 { found = 1 } END { exit !found }' "$symvers"
}

holds() {
	case $header in
	export) is_exported ;;
	*) compiles "$@" 2>/dev/null ;;
	esac
}

# Otherwise a broken compiler or a half-built kernel would look like a very old one.
header=linux/sched.h text='(void)p'
compiles "$@"
text=for_each_kernel_tracepoint
is_exported || {
	echo "pmutap: $symvers does not list $text. It needs a kernel with TRACEPOINTS, and" \
		"that kernel's headers package or a tree in which it was built." >&2
	exit 1
}

jobs=$(nproc)
lane=0
while [ $((lane += 1)) -le "$jobs" ]; do
	awk -v lane=$lane -v jobs="$jobs" '/^[A-Z]/ && n++ % jobs == lane - 1' "$list" |
		while read -r name header text; do
			! holds "$@" || echo "#define KERNEL_HAS_$name 1"
		done &
done | sort
