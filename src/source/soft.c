// SPDX-License-Identifier: GPL-2.0-only
/*
 * The software events dummy, context-switches and cpu-migrations, and page faults when
 * they are only counted.  Faults are read from the totals that the kernel keeps for
 * each task, so counting them adds nothing to a fault.
 */
#include <linux/perf_event.h>

#include "compat/irq_work.h"
#include "cpu/owner.h"
#include "hook/hook.h"
#include "source/soft.h"
#include "source/source.h"

struct soft_cpu {
	struct hlist_head meters;	/* like the next two, for the CPU's owner only */
	bool switching;
	unsigned int arrivals_seen;
	atomic_t arrivals;		/* tasks that migrated here */
	struct irq_work arrived;
};

static DEFINE_PER_CPU(struct soft_cpu, soft_cpus);

/* Zero for the events that count something else. */
static u64 faults_of(const struct pmutap_meter *meter, const struct task_struct *task)
{
	switch (meter->config->code) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return task->min_flt + task->maj_flt;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return task->min_flt;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return task->maj_flt;
	}
	return 0;
}

static void soft_update(struct pmutap_meter *meter, u64 now)
{
	u64 faults = faults_of(meter, meter->task ?: current);

	pmutap_meter_advance(meter, faults - meter->prev);
	meter->prev = faults;
}

static int soft_start(struct pmutap_meter *meter, u64 now)
{
	struct soft_cpu *cpu = this_cpu_ptr(&soft_cpus);

	pmutap_assert_owner();
	if (!meter->task && !cpu->switching)
		cpu->arrivals_seen = atomic_read(&cpu->arrivals);
	meter->prev = faults_of(meter, meter->task ?: current);
	hlist_add_head(&meter->node, &cpu->meters);
	return 0;
}

static void soft_stop(struct pmutap_meter *meter, u64 now)
{
	pmutap_assert_owner();
	soft_update(meter, now);
	hlist_del(&meter->node);
}

static noinline void sample_here(struct pmutap_meter *meter)
{
	struct pt_regs regs = {};

	perf_fetch_caller_regs(&regs);
	meter->expire(meter, &regs, local_clock());
}

void pmutap_soft_switch_out(void)
{
	struct soft_cpu *cpu = this_cpu_ptr(&soft_cpus);
	struct pmutap_meter *meter;

	cpu->switching = true;
	hlist_for_each_entry(meter, &cpu->meters, node) {
		if (meter->config->code != PERF_COUNT_SW_CONTEXT_SWITCHES) {
			soft_update(meter, 0);
			continue;
		}
		pmutap_meter_advance(meter, 1);
		if (meter->left <= 0)
			sample_here(meter);
	}
}

void pmutap_soft_switch_in(struct task_struct *next, bool migrated)
{
	struct soft_cpu *cpu = this_cpu_ptr(&soft_cpus);
	unsigned int arrived = atomic_read(&cpu->arrivals) - cpu->arrivals_seen;
	struct pmutap_meter *meter;

	cpu->switching = false;
	cpu->arrivals_seen += arrived;
	hlist_for_each_entry(meter, &cpu->meters, node) {
		meter->prev = faults_of(meter, next);
		if (meter->config->code != PERF_COUNT_SW_CPU_MIGRATIONS)
			continue;
		pmutap_meter_advance(meter, meter->task ? migrated : arrived);
		/* The sample is of @next, which will be current when this fires. */
		if (meter->left <= 0)
			irq_work_queue(&cpu->arrived);
	}
}

static void sample_arrival(struct irq_work *work)
{
	struct pmutap_meter *meter;

	pmutap_cpu_own();
	hlist_for_each_entry(meter, &this_cpu_ptr(&soft_cpus)->meters, node)
		if (meter->left <= 0)
			sample_here(meter);
	pmutap_cpu_disown();
}

void pmutap_soft_migrate(int to_cpu)
{
	atomic_inc(&per_cpu(soft_cpus, to_cpu).arrivals);
}

static int soft_open(struct pmutap_request *req, struct pmutap_config *config)
{
	const struct pmutap_attr *attr = &req->attr;
	bool excluded;

	if (attr->type != PERF_TYPE_SOFTWARE)
		return -ENOENT;

	switch (attr->config) {
	case PERF_COUNT_SW_DUMMY:
		excluded = true;
		break;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		excluded = attr->exclude_kernel;
		break;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		/* These need a kernel counter. */
		if (config->sampling || attr->exclude_user)
			return -ENOENT;
		excluded = false;
		break;
	default:
		return -ENOENT;
	}

	config->min_period = 1;
	config->code = excluded ? PERF_COUNT_SW_DUMMY : attr->config;
	if (!excluded)
		config->hooks = BIT(PMUTAP_HOOK_SWITCH);
	if (config->code == PERF_COUNT_SW_CPU_MIGRATIONS && !req->task)
		config->hooks |= BIT(PMUTAP_HOOK_MIGRATE);
	return 0;
}

static int soft_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(soft_cpus, cpu).arrived = IRQ_WORK_INIT_HARD(sample_arrival);
	return 0;
}

static void soft_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(soft_cpus, cpu).arrived);
}

const struct pmutap_source pmutap_soft_source = {
	.init	= soft_init,
	.exit	= soft_exit,
	.open	= soft_open,
	.start	= soft_start,
	.stop	= soft_stop,
	.update	= soft_update,
};
