// SPDX-License-Identifier: GPL-2.0-only
/*
 * Meters on tracepoints and faults.  Perf calls back at every hit, so these
 * count for themselves and never look at their kernel counters.
 */
#include "compat/perf_event.h"
#include "cpu/owner.h"
#include "source/shared/request.h"

/* Changed by the CPU's owner, in whom a tracepoint may fire and walk it. */
static DEFINE_PER_CPU(struct hlist_head, software_meters);

/* What was counted while the CPU was owned: in the module's own code, or in an NMI. */
static void software_update(struct pmutap_meter *meter, u64 now)
{
	if (unlikely(local_read(&meter->link.missed)))
		pmutap_meter_advance(meter, local_xchg(&meter->link.missed, 0));
}

static void skip_missed_hits(struct pmutap_meter *meter)
{
	software_update(meter, 0);
	if (unlikely(meter->left <= 0))
		meter->skip(meter, PMUTAP_SKIPPED_BUSY);
}

static int software_start(struct pmutap_meter *meter, u64 now)
{
	pmutap_assert_owner();
	hlist_add_head_rcu(&meter->node, this_cpu_ptr(&software_meters));
	return 0;
}

static void software_stop(struct pmutap_meter *meter, u64 now)
{
	pmutap_assert_owner();
	hlist_del_rcu(&meter->node);
	skip_missed_hits(meter);
}

static void serve_hit(struct pmutap_meter *meter, struct perf_event *counter,
		      struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pmutap_detail detail = {};

	skip_missed_hits(meter);
	pmutap_meter_advance(meter, data->period);
	if (meter->left > 0)
		return;

	/* Some hits count for much, such as the nanoseconds that a task has run. */
	meter->weight -= meter->left;
	meter->left = 0;
	detail.addr = pmutap_perf_sample_addr(data);
	if (counter->attr.sample_type & PERF_SAMPLE_RAW) {
		detail.raw = data->raw->frag.data;
		detail.raw_size = data->raw->frag.size;
	}
	pmutap_meter_expire_with(meter, regs, &detail);
}

static void software_hit(struct perf_event *counter, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	/* Perf also shows a wake-up to the counters of the task that is woken. */
	struct task_struct *task = READ_ONCE(counter->ctx->task);
	struct pmutap_meter *meter;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry_rcu(meter, raw_cpu_ptr(&software_meters), node, true)
		if (meter->config->shared == counter->overflow_handler_context && meter->task == task)
			break;
	if (meter && pmutap_cpu_try_own()) {
		serve_hit(meter, counter, data, regs);
		pmutap_cpu_disown();
	} else if (meter) {
		local_add(data->period, &meter->link.missed);
	}
	local_irq_restore(flags);
}

static int shared_software_open(struct pmutap_request *req, struct pmutap_config *config)
{
	return pmutap_shared_open_software(req, config, software_hit);
}

const struct pmutap_source pmutap_shared_software_source = {
	.open	= shared_software_open,
	.close	= pmutap_shared_close,
	.start	= software_start,
	.stop	= software_stop,
	.update	= software_update,
};
