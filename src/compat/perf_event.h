/* SPDX-License-Identifier: GPL-2.0-only */
/* The insides of the kernel's perf, as far as shared counters need them. */
#ifndef PMUTAP_COMPAT_PERF_EVENT_H
#define PMUTAP_COMPAT_PERF_EVENT_H

#include <linux/perf_event.h>

#include "compat/kernel.h"

/* Before 5.13 child processes inherit the kernel counter too.  No meter uses theirs. */
static inline void pmutap_perf_inherit_threads_only(struct perf_event_attr *attr, bool only)
{
#ifdef KERNEL_HAS_PERF_INHERIT_THREAD
	attr->inherit_thread = only;
#endif
}

/* Until 6.2 a task had one perf context for hardware events and one for the rest.  Under RCU. */
static inline struct perf_event_context *pmutap_perf_context(struct task_struct *task, bool hardware)
{
#ifdef KERNEL_HAS_PERF_ONE_CONTEXT
	return READ_ONCE(task->perf_event_ctxp);
#else
	return READ_ONCE(task->perf_event_ctxp[hardware ? perf_hw_context : perf_sw_context]);
#endif
}

/* The clock of a counter's context, which runs while that is on a CPU.  On that CPU. */
static inline u64 pmutap_perf_context_time(const struct perf_event *counter, u64 now)
{
	const struct perf_event_context *ctx = counter->ctx;

#ifdef KERNEL_HAS_PERF_TIME_CTX
	/* Since 7.0 it stands still for some counters while a guest has the PMU. */
	return ctx->time.time + (ctx->is_active ? now - ctx->time.stamp : 0) -
	       (counter->attr.exclude_guest ? ctx->timeguest.time : 0);
#else
	return ctx->time + (ctx->is_active ? now - ctx->timestamp : 0);
#endif
}

/* Since 6.1 perf marks the fields that it has filled in.  Before, it zeroed the address. */
static inline u64 pmutap_perf_sample_addr(const struct perf_sample_data *data)
{
#ifdef KERNEL_HAS_PERF_SAMPLE_FLAGS
	if (!(data->sample_flags & PERF_SAMPLE_ADDR))
		return 0;
#endif
	return data->addr;
}

/* The call chain that x86's driver takes for a precise sample, or NULL. */
static inline const struct perf_callchain_entry *
pmutap_perf_sample_chain(const struct perf_event *counter, const struct perf_sample_data *data)
{
#ifdef KERNEL_HAS_PERF_SAMPLE_FLAGS
	return data->sample_flags & PERF_SAMPLE_CALLCHAIN ? data->callchain : NULL;
#else
	return counter->attr.sample_type & __PERF_SAMPLE_CALLCHAIN_EARLY ? data->callchain : NULL;
#endif
}

/* Has BPF's stack helpers give @chain for a sample, or with NULL walk the stack themselves. */
static inline void pmutap_perf_set_chain(struct perf_event *event, struct perf_sample_data *data,
					 struct perf_callchain_entry *chain)
{
	data->callchain = chain;
#ifdef KERNEL_HAS_PERF_SAMPLE_FLAGS
	event->attr.sample_type = chain ? PERF_SAMPLE_CALLCHAIN : 0;
	data->sample_flags = event->attr.sample_type;
#else
	event->attr.sample_type = chain ? __PERF_SAMPLE_CALLCHAIN_EARLY : 0;
#endif
}

#endif /* PMUTAP_COMPAT_PERF_EVENT_H */
