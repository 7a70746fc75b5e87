/* SPDX-License-Identifier: GPL-2.0-only */
/* Events whose programs run in an interrupt, in an NMI, or in a context switch. */
#ifndef SELFTESTS_BPF_CONTEXTS_H
#define SELFTESTS_BPF_CONTEXTS_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/ioctl.h>

#include "exchange.h"
#include "harness.h"

#define KERNEL_BTF	"/sys/kernel/btf/vmlinux"

enum context {
	IN_TIMER,
	IN_COUNTER,	/* the PMU's interrupt; in some guests a pseudo-NMI */
	IN_NMI_CLOCK,
	IN_SWITCH,
};

#ifdef __x86_64__
#define IN_HARDWARE	IN_NMI_CLOCK
#else
#define IN_HARDWARE	IN_COUNTER
#endif

static inline bool is_nmi(enum context context)
{
	return context == IN_NMI_CLOCK ||
	       (context == IN_COUNTER && file_contains("/proc/cmdline", "gicv3_pseudo_nmi=1"));
}

/* A disabled event with no ring. */
static inline int open_in(enum context context, pid_t pid, int cpu, __u64 period)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						    period);
	struct pmutap_options options = {};

	if (context == IN_COUNTER)
		attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);
	else if (context == IN_SWITCH)
		attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	else if (context == IN_NMI_CLOCK)
		options.clock = PMUTAP_CLOCK_NMI;
	return event_open_with(&attr, pid, cpu, &options);
}

/* Zero, or the errno. */
static inline int set_program(int event, const struct bpf_program *program)
{
	return errno_of(ioctl(event, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)));
}

#endif
