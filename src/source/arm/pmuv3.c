// SPDX-License-Identifier: GPL-2.0-only
/* The PMUv3 source: which events it takes, and when it holds the hardware. */
#include <linux/cpu.h>
#include <linux/sched.h>

#include "bounds.h"
#include "cpu/command.h"
#include "source/arm/counters.h"
#include "source/arm/events.h"
#include "source/arm/irq.h"
#include "source/arm/share.h"

/* attr.config1, as the built-in driver lays it out.  Bit 0 asks for 64 bits, which all get. */
#define CONFIG1_USER_READ	BIT(1)
#define CONFIG1_THRESHOLD	GENMASK(16, 2)

static unsigned int nr_open;

/* A cluster that was offline at load gets its turn here. */
static int find_builtin_drivers(void)
{
	unsigned int cpu;

	if (pmutap_pmuv3_irq_owned())
		return 0;
	for_each_online_cpu(cpu)
		if (per_cpu(pmutap_pmuv3, cpu).present && pmutap_share_find(cpu) == -ENOMEM)
			return -ENOMEM;
	return 0;
}

static bool wanted(int cpu, unsigned int candidate)
{
	return cpu < 0 || cpu == candidate;
}

static int map_generic(const struct pmutap_request *req, struct pmutap_config *config)
{
	u64 implemented = 0;
	unsigned int cpu;

	config->aux = PMUV3_AUX_COMMON | req->attr.config >> PERF_PMU_TYPE_SHIFT;
	for_each_possible_cpu(cpu)
		implemented |= per_cpu(pmutap_pmuv3, cpu).implemented;
	return pmutap_pmuv3_event(req->attr.type, req->attr.config & PERF_HW_EVENT_MASK,
				  implemented);
}

static int map_event(const struct pmutap_request *req, struct pmutap_config *config)
{
	switch (req->attr.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return map_generic(req, config);
	case PERF_TYPE_RAW:
		break;
	default:
		if (req->attr.type < PERF_TYPE_MAX)
			return -ENOENT;
		config->aux = req->attr.type;
	}
	return req->attr.config & ARMV8_PMU_EVTYPE_EVENT;
}

/* -ENOENT if no CPU in question can count it, -EBUSY if others hold all that could. */
static int check_counters(struct pmutap_request *req, const struct pmutap_config *config)
{
	unsigned int cpu;
	int err = -ENOENT;

	if (!pmutap_share_is_safe())
		return pmutap_refuse(req, err,
				     "this kernel's driver cannot safely lend counters of this PMU; use --counters shared");

	for_each_possible_cpu(cpu) {
		const struct pmutap_pmuv3 *pmu = per_cpu_ptr(&pmutap_pmuv3, cpu);
		/* A CPU that has never been seen online is taken to be like any other. */
		bool unseen = req->cpu >= 0 && !per_cpu(pmutap_pmuv3, req->cpu).present &&
			      !cpu_online(req->cpu);

		if (!(unseen || wanted(req->cpu, cpu)) || !pmutap_pmuv3_usable(config, cpu))
			continue;
		err = -EBUSY;
		if (req->cpu < 0 && !cpumask_test_cpu(cpu, &req->task->cpus_mask))
			continue;
		if (READ_ONCE(pmu->held) || pmutap_share_busy(cpu) < hweight32(pmu->present))
			return 0;
	}
	if (err == -ENOENT)
		return err;
	return pmutap_refuse(req, err,
			     "the kernel's perf holds every hardware counter; use --counters shared, or stop the other profiler or guest");
}

static void share(void)
{
	static const struct pmutap_builtin_ops ops = {
		.handle_irq	= pmutap_pmuv3_shared_irq,
		.start		= pmutap_pmuv3_shared_start,
		.get_event_idx	= pmutap_pmuv3_shared_get_event_idx,
	};

	pmutap_share_begin(&ops);
}

static int pmuv3_open(struct pmutap_request *req, struct pmutap_config *config)
{
	const struct pmutap_attr *attr = &req->attr;
	struct pmutap_config made = *config;
	int event = map_event(req, &made), err;

	if (event < 0)
		return event;
	made.code = event | pmutap_pmuv3_filter(attr);
	err = find_builtin_drivers();
	/* Events that are open already can start on a new cluster, whatever becomes of this one. */
	if (nr_open)
		share();
	err = err ?: check_counters(req, &made);
	if (err)
		return err;

	if (event == ARMV8_PMUV3_PERFCTR_CHAIN ||
	    (attr->config1 & CONFIG1_USER_READ && !req->task))
		return -EINVAL;
	if (attr->exclude_host)
		return pmutap_refuse_guests_alone(req);
	if (attr->exclude_idle || attr->config1 & CONFIG1_THRESHOLD)
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "hardware events take neither exclude_idle nor a threshold here");

	made.min_period = event == ARMV8_PMUV3_PERFCTR_CPU_CYCLES ? PMUTAP_MIN_CYCLES : 1;
	/* The grant opens every counter of the CPU, other users' too, hence the privilege. */
	made.user_read = attr->config1 & CONFIG1_USER_READ && req->privileged &&
			 req->task == current && !attr->inherit &&
			 !(req->options.flags & PMUTAP_F_PROCESS);
	*config = made;

	if (!nr_open++)
		share();
	return 0;
}

/* PMCR.E stays set: no counter of ours is enabled, and perf sets it as it needs it. */
static void pmuv3_close(const struct pmutap_config *config)
{
	if (!--nr_open)
		pmutap_share_end();
}

static bool fits_cpu(const struct pmutap_config *const *configs, unsigned int nr, unsigned int cpu)
{
	u32 taken = 0;

	for (unsigned int i = 0; i < nr; i++) {
		u32 free = pmutap_pmuv3_usable(configs[i], cpu) & ~taken;

		if (!free)
			return false;
		taken |= BIT(__fls(free));
	}
	return true;
}

static bool pmuv3_fits(const struct pmutap_config *const *configs, unsigned int nr, int only)
{
	unsigned int cpu;

	if (only >= 0 && !cpu_online(only))
		only = -1;
	for_each_possible_cpu(cpu)
		if (wanted(only, cpu) && fits_cpu(configs, nr, cpu))
			return true;
	return false;
}

static u32 pmuv3_user_index(const struct pmutap_meter *meter)
{
	return meter->slot + 1;
}

static void probe_cpu(void *unused)
{
	pmutap_pmuv3_cpu_up();
}

static bool any_cpu_unclaimed(void)
{
	bool present = false;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(pmutap_builtin, cpu).used)
			return false;
		present |= per_cpu(pmutap_pmuv3, cpu).present;
	}
	return present;
}

static int pmuv3_init(void)
{
	int err;

	cpus_read_lock();
	pmutap_command_call_all(probe_cpu, NULL);
	cpus_read_unlock();

	err = find_builtin_drivers();
	if (!err && any_cpu_unclaimed())
		err = pmutap_pmuv3_irq_init(pmutap_pmuv3_own_irq);
	if (!err)
		err = pmutap_pmuv3_counters_init();
	if (err)
		pmutap_pmuv3_irq_exit();
	return err;
}

static void pmuv3_exit(void)
{
	pmutap_pmuv3_counters_exit();
	pmutap_pmuv3_irq_exit();
}

const struct pmutap_source pmutap_pmuv3_source = {
	.hardware	= true,
	.init		= pmuv3_init,
	.exit		= pmuv3_exit,
	.open		= pmuv3_open,
	.close		= pmuv3_close,
	.fits		= pmuv3_fits,
	.cpu_up		= pmutap_pmuv3_cpu_up,
	.cpu_down	= pmutap_pmuv3_irq_disable,
	.start		= pmutap_pmuv3_start,
	.stop		= pmutap_pmuv3_stop,
	.update		= pmutap_pmuv3_update,
	.user_access	= pmutap_pmuv3_user_access,
	.user_index	= pmuv3_user_index,
};
