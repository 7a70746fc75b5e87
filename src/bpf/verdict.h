/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF program of PERF_EVENT_IOC_SET_BPF, which decides whether a sample is written. */
#ifndef PMUTAP_BPF_VERDICT_H
#define PMUTAP_BPF_VERDICT_H

#include <uapi/linux/pmutap.h>

#include "compat/perf_abi.h"

struct pmutap_counter;
struct pt_regs;

/* A BPF_PROG_TYPE_PERF_EVENT program, with all that its helpers need. */
struct pmutap_bpf;

/* May sleep.  Returns an ERR_PTR(): -EOPNOTSUPP if the program is unsafe on this event. */
struct pmutap_bpf *pmutap_bpf_get(int prog_fd, const struct pmutap_attr *attr);

/* May sleep.  The caller has waited for every sample that could still be using @bpf. */
void pmutap_bpf_put(struct pmutap_bpf *bpf);

/*
 * Runs the program on a sample of the current task, for the owner of the running @counter: in
 * an interrupt, an NMI or a context switch.  @regs are those @interrupted, or stand in for them.
 * Returns PMUTAP_DELIVERED to keep the sample, PMUTAP_FILTERED_BPF or PMUTAP_SKIPPED_BPF.
 */
enum pmutap_outcome pmutap_bpf_verdict(struct pmutap_counter *counter, struct pt_regs *regs, u64 now,
				       u64 period, struct pmutap_bpf *bpf, struct pt_regs *interrupted);

#endif /* PMUTAP_BPF_VERDICT_H */
