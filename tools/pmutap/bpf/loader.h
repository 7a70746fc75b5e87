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

bool kernel_has_btf(void);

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
