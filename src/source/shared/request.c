// SPDX-License-Identifier: GPL-2.0-only
/*
 * Perf checks no permission when it makes a kernel counter.  So a caller without
 * privilege gets only what the direct drivers would allow too: the events of the CPU's
 * own PMU, in the user mode of a task that the caller may inspect.
 */
#include "bounds.h"
#include "hook/hook.h"
#include "source/core_pmu.h"
#include "source/shared/request.h"

/* A period of one would turn Intel's branch event into a trace, which skips the callback. */
#define MIN_SHARED_PERIOD	32

/* arm64: opens the CPU's counters to user space. */
#define CONFIG1_GRANTS_ACCESS	BIT(1)

/* What precise events can carry, and pmutap's samples do not. */
#define MEMORY_DETAILS		(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_TRANSACTION)

/* The type number of each CPU's own PMU; zero until it is known.  Opens are serialised. */
static DEFINE_PER_CPU(u32, core_pmu_type);

/* Its type number, or why the kernel cannot count cycles there. */
static int core_pmu_of(unsigned int cpu)
{
	u32 *type = per_cpu_ptr(&core_pmu_type, cpu);
	struct pmu *pmu;

	if (*type)
		return *type;
	pmu = pmutap_core_pmu(cpu);
	if (IS_ERR(pmu))
		return PTR_ERR(pmu);
	*type = pmu->type;
	return *type;
}

/* Other PMUs must not even see the attributes: the kprobe PMU would follow a pointer in them. */
static int check_core_event(struct pmutap_request *req)
{
	u32 type = req->attr.type;
	unsigned int cpu;

	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW) {
		if (core_pmu_of(raw_smp_processor_id()) != -ENOENT)
			return 0;
		/* Said now, or the event's hooks would patch the kernel for nothing. */
		return pmutap_refuse(req, -ENOENT,
				     "the kernel has found no performance counters, as is usual in a virtual machine; use a clock such as cpu-clock");
	}
	if (type < PERF_TYPE_MAX || type > INT_MAX)
		return -ENOENT;
	for_each_online_cpu(cpu)
		if (core_pmu_of(cpu) == type)
			return 0;
	return -ENOENT;
}

/* Nothing tells how often a raw event comes, so perf's own throttle has to bound it. */
static u64 min_shared_period(const struct pmutap_attr *attr)
{
	u32 id = attr->config & PERF_HW_EVENT_MASK;

	if (attr->type == PERF_TYPE_HARDWARE &&
	    (id == PERF_COUNT_HW_CPU_CYCLES || id == PERF_COUNT_HW_INSTRUCTIONS ||
	     id == PERF_COUNT_HW_REF_CPU_CYCLES))
		return PMUTAP_MIN_CYCLES;
	return IS_ENABLED(CONFIG_X86) ? MIN_SHARED_PERIOD : 1;
}

static void ask_for_precision(struct perf_event_attr *attr, const struct pmutap_attr *asked)
{
	attr->precise_ip = asked->precise_ip;
	/* Otherwise the hardware gathers records, and perf writes them to a ring itself. */
	attr->wakeup_events = 1;
	attr->sample_type = asked->sample_type & PERF_SAMPLE_ADDR;

	/* The registers of a precise sample are no place to unwind from; perf has the real ones. */
	if (asked->sample_type & PERF_SAMPLE_CALLCHAIN && !asked->exclude_kernel) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = PERF_MAX_STACK_DEPTH;
		attr->exclude_callchain_user = 1;
	}
}

int pmutap_shared_open_hardware(struct pmutap_request *req, struct pmutap_config *config,
				perf_overflow_handler_t handler)
{
	const struct pmutap_attr *asked = &req->attr;
	bool precise = IS_ENABLED(CONFIG_X86) && asked->precise_ip;
	struct perf_event_attr *attr;
	int err;

	if (req->options.counters == PMUTAP_COUNTERS_DIRECT || check_core_event(req))
		return -ENOENT;
	if (precise && asked->sample_type & MEMORY_DETAILS)
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "pmutap does not sample the latency of memory accesses or transactions; use the kernel's perf");
	err = pmutap_shared_open(req, config, handler, true);
	if (err)
		return err;

	attr = &config->shared->attr;
	attr->config1 = asked->config1;
	attr->config2 = asked->config2;
	if (IS_ENABLED(CONFIG_ARM64) && req->task)
		attr->config1 &= ~CONFIG1_GRANTS_ACCESS;
	attr->pinned = asked->pinned;
	attr->exclusive = asked->exclusive;
	attr->exclude_hv = asked->exclude_hv;
	attr->exclude_idle = asked->exclude_idle;
	attr->exclude_host = asked->exclude_host;
	attr->exclude_guest = asked->exclude_guest;
	if (precise)
		ask_for_precision(attr, asked);

	config->min_period = min_shared_period(asked);
	config->detailed = precise;
	config->hooks = req->task ? BIT(PMUTAP_HOOK_PERF_EXIT) : 0;
	return 0;
}

static bool is_fault(const struct pmutap_attr *attr)
{
	switch (attr->type == PERF_TYPE_SOFTWARE ? attr->config : PERF_COUNT_SW_MAX) {
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
	case PERF_COUNT_SW_ALIGNMENT_FAULTS:
	case PERF_COUNT_SW_EMULATION_FAULTS:
		return true;
	}
	return false;
}

int pmutap_shared_open_software(struct pmutap_request *req, struct pmutap_config *config,
				perf_overflow_handler_t handler)
{
	const struct pmutap_attr *asked = &req->attr;
	struct perf_event_attr *attr;
	int err;

	if (asked->type != PERF_TYPE_TRACEPOINT && !is_fault(asked))
		return -ENOENT;
	if (!req->privileged)
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "the module takes this event from the kernel, which needs CAP_PERFMON; run as root, or use the kernel's perf");
	err = pmutap_shared_open(req, config, handler, false);
	if (err)
		return err;

	/* With these, perf calls back at every hit and says how much that counts for. */
	attr = &config->shared->attr;
	attr->sample_period = 1;
	attr->sample_type = PERF_SAMPLE_PERIOD;
	if (asked->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= asked->sample_type & PERF_SAMPLE_RAW;

	config->min_period = 1;
	config->detailed = true;
	return 0;
}

static const char *hardware_reason(const struct perf_event_attr *attr, int err)
{
	if (err == -EBUSY && IS_ENABLED(CONFIG_X86))
		return "direct counters are in use, which keeps the kernel's driver off the PMU; end that session, or start it with --counters shared";
	if (attr->precise_ip && (err == -EOPNOTSUPP || err == -EINVAL))
		return "this CPU cannot sample that event so precisely; ask for less, down to :p, or leave that modifier out";
	if (err == -EOPNOTSUPP && IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU) && !attr->exclude_guest)
		return "the kernel's PMU driver does not take this event, perhaps because a guest has the PMU to itself; add :H to leave guests out";
	if (err == -EINVAL || err == -EOPNOTSUPP)
		return "the kernel's PMU driver does not take this event; check its code and its modifiers";
	return NULL;
}

int pmutap_shared_refuse(const struct pmutap_shared *shared, struct pmutap_request *req, int err)
{
	/* The kernel has no driver or no such event, so what ours said is the more telling. */
	if (err == -ENOENT && req->direct_err)
		return pmutap_refuse(req, req->direct_err, req->direct_reason);
	if (shared->hardware)
		return pmutap_refuse(req, err, hardware_reason(&shared->attr, err));
	if (shared->attr.type == PERF_TYPE_TRACEPOINT && (err == -EINVAL || err == -EPERM))
		return pmutap_refuse(req, -ENOENT,
				     "no tracepoint that can be sampled has this number; take it from the id file in tracefs");
	return err;
}
