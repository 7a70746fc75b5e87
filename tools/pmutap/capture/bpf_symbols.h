/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The addresses and kernel names of the BPF programs that are loaded, so that samples in
 * them get names.
 */
#ifndef PMUTAP_CAPTURE_BPF_SYMBOLS_H
#define PMUTAP_CAPTURE_BPF_SYMBOLS_H

#include <linux/types.h>

typedef void program_function_fn(__u64 start, __u32 size, const char *name, void *context);

/*
 * Call @fn for each function of each program whose id is above @after, and return the
 * last id.  Only CAP_SYS_ADMIN may list programs; others find none.
 */
__u32 programs_for_each(__u32 after, program_function_fn *fn, void *context);

#endif
