/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF program of PERF_EVENT_IOC_SET_BPF, which decides whether a sample is written. */
#ifndef PMUTAP_BPF_VERDICT_H
#define PMUTAP_BPF_VERDICT_H

#include <uapi/linux/pmutap.h>

#include "compat/perf_abi.h"

struct pmutap_walker;
struct pt_regs;

/* A BPF_PROG_TYPE_PERF_EVENT program, with all that its helpers need. */
struct pmutap_bpf;

/* What the program may learn of a sample of the current task. */
struct pmutap_bpf_sample {
	struct pt_regs *regs;
	struct pt_regs *interrupted;	/* @regs, unless those stand in for the kernel's */
	const struct pmutap_walker *walker;
	u64 period;
	u64 addr;
	u64 count;
	u64 enabled;
	u64 running;
};

/* May sleep.  Returns an ERR_PTR(): -EOPNOTSUPP if the program is unsafe on this event. */
struct pmutap_bpf *pmutap_bpf_get(int prog_fd, const struct pmutap_attr *attr);

/* May sleep.  The caller has waited for every sample that could still be using @bpf. */
void pmutap_bpf_put(struct pmutap_bpf *bpf);

/*
 * For the CPU's owner, in an interrupt, an NMI or a context switch.  Returns
 * PMUTAP_DELIVERED to keep the sample, PMUTAP_FILTERED_BPF or PMUTAP_SKIPPED_BPF.
 */
enum pmutap_outcome pmutap_bpf_verdict(struct pmutap_bpf *bpf,
				       const struct pmutap_bpf_sample *sample);

#endif /* PMUTAP_BPF_VERDICT_H */
