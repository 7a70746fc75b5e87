/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loading BPF objects.  If that fails, the user is shown the end of the verifier's or
 * libbpf's log.
 */
#ifndef PMUTAP_BPF_LOADER_H
#define PMUTAP_BPF_LOADER_H

#include <bpf/libbpf.h>
#include <stdbool.h>

#include "util/macros.h"

#define KERNEL_BTF	"/sys/kernel/btf/vmlinux"

#define NO_AGGREGATION	"--aggregate needs BPF's atomic operations, from Linux 5.12, or 5.18 on arm64"

bool kernel_has_btf(void);
/* False also if we may not load a program to find out. */
bool kernel_lacks_atomics(void);

/* Call first: from here on, libbpf's complaints are kept to explain a failure. */
void loader_init(void);

/*
 * Load a skeleton that has one program.  Error messages name it by the @option that asked
 * for it.
 */
__must_check int load_skeleton(struct bpf_object_skeleton *skeleton, const char *option);

/*
 * Load the perf_event program that @spec names as FILE or FILE:PROGRAM, and no
 * other program of that file.  The caller closes *@object, even after a failure.
 */
__must_check int load_file(const char *spec, struct bpf_object **object,
			   struct bpf_program **program);

#endif
