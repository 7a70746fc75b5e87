/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_BPF_H
#define PMUTAP_COMPAT_BPF_H

#include <linux/bpf.h>
#include <linux/filter.h>

#include "compat/kernel.h"

/* These came after 5.10.  Their numbers are ABI, and mean nothing else to an older kernel. */
#define BPF_MAP_TYPE_BLOOM_FILTER	30
#define BPF_MAP_TYPE_USER_RINGBUF	31

/* 5.15 made a function of the macro. */
#ifdef BPF_PROG_RUN
#define bpf_prog_run	BPF_PROG_RUN
#endif

/* Where the kernel adds up a program's run time, if it is asked to.  That left @aux in 5.12. */
static inline void pmutap_bpf_set_stats(struct bpf_prog *prog, struct bpf_prog_stats __percpu *stats)
{
#ifdef KERNEL_HAS_BPF_PROG_STATS
	prog->stats = stats;
#else
	prog->aux->stats = stats;
#endif
}

#endif /* PMUTAP_COMPAT_BPF_H */
