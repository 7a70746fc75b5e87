// SPDX-License-Identifier: GPL-2.0-only
/* From a perf_event_attr to an event select. */
#include <linux/nospec.h>

#include "bounds.h"
#include "source/x86/events.h"
#include "source/x86/setting.h"

/* Libraries put these in raw codes; the attr's own bits decide them. */
#define CONTROL_BITS	(ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS | \
			 ARCH_PERFMON_EVENTSEL_INT | ARCH_PERFMON_EVENTSEL_ENABLE)

/* Zero unless this is a hybrid part.  The big cores' type is PERF_TYPE_RAW. */
static u32 small_core_type;

void pmutap_x86_events_init(void)
{
	small_core_type = pmutap_setting_number("/sys/bus/event_source/devices/cpu_atom/type");
}

static bool is_small_core_type(u32 type)
{
	return type && type == small_core_type;
}

static bool is_generic(const struct pmutap_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* The kind of core that a request is for, or -1 if it names some other PMU. */
static int wanted_core(const struct pmutap_attr *attr, const struct pmutap_x86_pmu *pmu)
{
	u32 type = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;

	if (!type)
		return PMUTAP_CORE_ANY;
	if (type == PERF_TYPE_RAW)
		return pmu->core == PMUTAP_CORE_ANY ? PMUTAP_CORE_ANY : PMUTAP_CORE_BIG;
	return is_small_core_type(type) ? PMUTAP_CORE_SMALL : -1;
}

static u8 allowed_counters(const struct pmutap_x86_pmu *pmu, u64 code)
{
	const struct pmutap_x86_rule *rule = pmu->rules;

	while ((code & rule->mask) != rule->code)
		rule++;
	return rule->counters;
}

static u64 min_period(const struct pmutap_x86_pmu *pmu, u64 code)
{
	u64 event = code & AMD64_EVENTSEL_EVENT;

	if (event == pmu->events[PERF_COUNT_HW_CPU_CYCLES] || pmutap_x86_is_instructions(code))
		return PMUTAP_MIN_CYCLES;
	return pmu->min_distance;
}

static int encode_for(const struct pmutap_x86_pmu *pmu, struct pmutap_request *req,
		      struct pmutap_config *config)
{
	const struct pmutap_attr *attr = &req->attr;
	u32 id = attr->config & PERF_HW_EVENT_MASK, generic = 0;
	int core = wanted_core(attr, pmu);
	u64 code = attr->config & ~CONTROL_BITS;
	u8 counters;

	if (core < 0)
		return -ENOENT;
	if (attr->type == PERF_TYPE_HW_CACHE)
		return pmutap_refuse(req, -ENOENT,
				     "x86 cache events differ from model to model; use --counters shared, or cache-references and cache-misses");

	if (attr->type == PERF_TYPE_HARDWARE) {
		if (id >= PERF_COUNT_HW_MAX)
			return -EINVAL;
		generic = 1 + id;
		code = pmu->events[array_index_nospec(id, PERF_COUNT_HW_MAX)];
	} else if (code & ~pmu->raw_mask) {
		return pmutap_refuse(req, -EINVAL,
				     "a raw event may set only the event, unit mask, edge, invert and counter mask fields");
	}

	counters = allowed_counters(pmu, code);
	if (!generic && (!counters || attr->config1 || attr->config2))
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "this event may need a certain counter or a second register, which only the kernel's driver knows; use --counters shared");

	config->aux = FIELD_PREP(PMUTAP_X86_COUNTERS, counters) |
		      FIELD_PREP(PMUTAP_X86_CORE, core) | FIELD_PREP(PMUTAP_X86_GENERIC, generic);
	if (!pmutap_x86_counters_for(pmu, config))
		return pmutap_refuse(req, -ENOENT,
				     "this CPU's general counters do not count that event; try --counters shared, or see 'pmutap list'");

	config->min_period = min_period(pmu, code);
	config->code = code | (attr->exclude_user ? 0 : ARCH_PERFMON_EVENTSEL_USR) |
		       (attr->exclude_kernel ? 0 : ARCH_PERFMON_EVENTSEL_OS);
	return 0;
}

/* For the CPU that was named, if it has ever been online; else for the first that will do. */
static int encode_for_any(struct pmutap_request *req, struct pmutap_config *config)
{
	const struct pmutap_x86_pmu *pmu = req->cpu >= 0 ? pmutap_x86_pmu_of(req->cpu) : NULL;
	const char *why_none = per_cpu(pmutap_x86_pmus, 0).why_none;
	unsigned int cpu;
	int err;

	if (pmu)
		return encode_for(pmu, req, config);

	err = pmutap_refuse(req, -ENOENT, why_none ?:
			    "this machine has no performance counters, as is usual in a virtual machine; use nmi-clock or cpu-clock");
	for_each_possible_cpu(cpu) {
		pmu = pmutap_x86_pmu_of(cpu);
		if (!pmu)
			continue;
		req->reason = NULL;
		err = encode_for(pmu, req, config);
		if (err != -ENOENT)
			break;
	}
	return err;
}

int pmutap_x86_encode(struct pmutap_request *req, struct pmutap_config *config)
{
	const struct pmutap_attr *attr = &req->attr;
	int err;

	if (!is_generic(attr) && attr->type != PERF_TYPE_RAW && !is_small_core_type(attr->type))
		return -ENOENT;

	err = encode_for_any(req, config);
	if (err)
		return err;
	if (attr->exclude_host)
		return pmutap_refuse_guests_alone(req);
	if (attr->precise_ip)
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "precise sampling (PEBS, IBS) needs the kernel's driver; use --counters shared, or leave precise_ip at zero");
	return 0;
}
