// SPDX-License-Identifier: GPL-2.0-only
#include <asm/perf_regs.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/sampling.h"
#include "tables/finisher.h"
#include "util/file.h"
#include "util/message.h"

#define DEFAULT_HZ		4000
#define DWARF_HZ		1000	/* each sample holds a copy of the stack */
#define SLOW_HZ			100	/* the wall clock, and in the background */
#define DEFAULT_IDLE_PERIOD	NSEC_PER_SEC

#define BACKGROUND_BUDGET	10000
#define BACKGROUND_MIN_PERIOD	NSEC_PER_MSEC

#define DEFAULT_STACK_BYTES	16384

#ifdef __aarch64__
#define UNWIND_REGS	((1ULL << PERF_REG_ARM64_MAX) - 1)
/* A leaf without a frame has its caller only in the link register. */
#define LEAF_REGS	(1ULL << PERF_REG_ARM64_LR)
#else
#define SEGMENT_REGS	(1ULL << PERF_REG_X86_DS | 1ULL << PERF_REG_X86_ES | \
			 1ULL << PERF_REG_X86_FS | 1ULL << PERF_REG_X86_GS)
#define UNWIND_REGS	(((1ULL << PERF_REG_X86_64_MAX) - 1) & ~SEGMENT_REGS)
#define LEAF_REGS	0
#endif

uint64_t sampling_period(const struct sampling *sampling, const struct event_spec *spec)
{
	bool every_hit = spec->tracepoint && !sampling->frequency && !sampling->background;

	return spec->frequency ? 0 : spec->period ?: sampling->period ?: every_hit;
}

bool sampling_uses_clock(const struct sampling *sampling, enum pmutap_clock clock)
{
	for (size_t i = 0; i < sampling->events.count; i++)
		if (sampling->events.specs[i].clock == clock)
			return true;
	return false;
}

/* The first thing in @sampling that only the module can do, or NULL. */
static const char *module_feature(const struct sampling *sampling)
{
	if (sampling_uses_clock(sampling, PMUTAP_CLOCK_WALL))
		return "wall-clock";
	if (sampling_uses_clock(sampling, PMUTAP_CLOCK_NMI))
		return "nmi-clock";
	return sampling->budget || sampling->background ? "a CPU budget" : NULL;
}

/* What keeps tables from serving @sampling, or NULL. */
static const char *obstacle_to_tables(const struct sampling *sampling, const struct backend *backend)
{
	if (backend_is_module(backend))
		return backend->limits.features & PMUTAP_FEATURE_TABLES ? NULL :
		       "the loaded module is too old for unwind tables; " OLD_MODULE_CURE;
	if (sampling->overwrite)
		return "--overwrite can use unwind tables only with the module";
	return bpf_filter_aggregates(sampling->bpf) ?
	       "--aggregate can use unwind tables only with the module" : NULL;
}

int sampling_choose_walk(struct sampling *sampling, const struct backend *backend)
{
	const char *obstacle = obstacle_to_tables(sampling, backend);

	if (sampling->call_graph == CALL_GRAPH_TABLE && obstacle)
		return fail("%s", obstacle);
	if (sampling->call_graph == CALL_GRAPH_BEST && obstacle)
		pr_note("call chains follow frame pointers, which much code lacks\n%s", obstacle);
	if (sampling->call_graph == CALL_GRAPH_BEST)
		sampling->call_graph = obstacle ? CALL_GRAPH_FP : CALL_GRAPH_TABLE;

	sampling->copies_stacks = sampling->call_graph == CALL_GRAPH_DWARF;
	if (sampling->call_graph != CALL_GRAPH_TABLE)
		return 0;
	sampling->max_stack = sampling->max_stack ?: MAX_FINISHED_DEPTH;
	sampling->copies_stacks = !backend_is_module(backend);
	if (sampling->copies_stacks)
		pr_note("without the module, whole stacks take a copy in each sample, which costs more\n%s",
			"--call-graph fp is cheaper, for code that has frame pointers");
	return 0;
}

int sampling_check_backend(const struct sampling *sampling, const struct backend *backend)
{
	const char *feature = module_feature(sampling);
	uint32_t deepest = sampling->call_graph == CALL_GRAPH_TABLE ? MAX_FINISHED_DEPTH :
								      backend->limits.max_stack;

	if (feature && backend_require_module(backend, feature))
		return EXIT_FAILURE;
	if (sampling->max_stack > deepest)
		return fail("a call chain holds at most %u entries here", deepest);
	for (size_t i = 0; sampling->bpf && i < sampling->events.count; i++)
		if (sampling->events.specs[i].tracepoint)
			return fail_usage("--filter, --bpf and --aggregate do not go with a tracepoint such as %s\n%s",
					  sampling->events.specs[i].name,
					  "choose tasks with -p, or afterwards in `pmutap report`");
	return 0;
}

static uint64_t smallest_period(const struct sampling *sampling, const struct pmutap_info *limits,
				const struct event_spec *spec)
{
	uint64_t period = spec->clock == PMUTAP_CLOCK_WALL ? limits->min_wall_period :
			  spec->clock == PMUTAP_CLOCK_NMI ? limits->min_nmi_period :
							    limits->min_timer_period;

	if (!spec_is_clock(spec))
		return 1;
	return sampling->background ? max(period, BACKGROUND_MIN_PERIOD) : period;
}

static uint64_t default_frequency(const struct sampling *sampling, const struct event_spec *spec)
{
	if (sampling->background || spec->clock == PMUTAP_CLOCK_WALL)
		return SLOW_HZ;
	return sampling->copies_stacks ? DWARF_HZ : DEFAULT_HZ;
}

/* The kernel throttles a shared counter before the module hears of the overflow. */
static uint64_t highest_frequency(const struct backend *backend, const struct event_spec *spec)
{
	uint64_t own = backend->limits.max_freq, kernels = own;

	if (backend->counters == PMUTAP_COUNTERS_SHARED && spec_is_hardware(spec))
		kernels = read_number("/proc/sys/kernel/perf_event_max_sample_rate", own);
	return min(own, kernels);
}

static void set_rate(const struct sampling *sampling, const struct backend *backend,
		     struct event_spec *spec)
{
	uint64_t period = sampling_period(sampling, spec);
	uint64_t wanted = spec->frequency ?: sampling->frequency ?: default_frequency(sampling, spec);
	uint64_t least = smallest_period(sampling, &backend->limits, spec);
	uint64_t most = NSEC_PER_SEC / (sampling->background ? max(least, BACKGROUND_MIN_PERIOD) :
							       least);

	if (period) {
		spec->attr.sample_period = max(period, least);
		if (period < least)
			pr_warning("the period of %s is raised to %" PRIu64 " ns, its smallest",
				   spec->name, least);
		return;
	}
	most = min(most, highest_frequency(backend, spec));
	spec->attr.freq = 1;
	spec->attr.sample_freq = min(wanted, most);
	if (wanted > most && wanted != FASTEST)
		pr_warning("the rate of %s is lowered to %" PRIu64 " Hz, its highest here",
			   spec->name, most);
}

static void set_call_graph(const struct sampling *sampling, const struct backend *backend,
			   struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = min(sampling->max_stack, backend->limits.max_stack);
	/* perf does not mark a chain that it cut, so a reader must find the limit in the file. */
	if (!attr->sample_max_stack && !backend_is_module(backend))
		attr->sample_max_stack = min(backend->limits.max_stack, UINT16_MAX);
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (sampling->copies_stacks) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = sampling_stack_bytes(sampling);
		attr->sample_regs_user = UNWIND_REGS;
		attr->exclude_callchain_user = sampling->call_graph == CALL_GRAPH_DWARF;
	} else if (sampling->call_graph == CALL_GRAPH_FP) {
		attr->sample_regs_user = LEAF_REGS;
	}
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
}

static void set_wall_options(const struct sampling *sampling, struct pmutap_options *options)
{
	if (sampling->light) {
		options->flags |= PMUTAP_F_WALL_LIGHT;
		options->min_wait = sampling->min_wait;
	} else {
		options->idle_period = sampling->idle_rate_given ? sampling->idle_period : DEFAULT_IDLE_PERIOD;
	}
}

static void set_pacers(const struct cpu_list *pacers, struct pmutap_options *options)
{
	static cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];

	for (size_t i = 0; i < pacers->count; i++)
		CPU_SET_S(pacers->cpus[i], sizeof(mask), mask);
	options->pacers = (uintptr_t)mask;
	options->pacers_size = CPU_ALLOC_SIZE(pacers->cpus[pacers->count - 1] + 1);
}

uint32_t sampling_stack_bytes(const struct sampling *sampling)
{
	if (!sampling->copies_stacks)
		return 0;
	return ALIGN(sampling->stack_bytes ?: DEFAULT_STACK_BYTES, 8);
}

uint32_t sampling_budget(const struct sampling *sampling)
{
	return sampling->budget ?: sampling->background ? BACKGROUND_BUDGET : 0;
}

static void set_module_options(const struct sampling *sampling, const struct event_spec *spec,
			       struct pmutap_options *options)
{
	options->clock = spec->clock;
	options->flags = PMUTAP_F_HOTPLUG;
	options->budget = sampling_budget(sampling);
	if (!sampling->no_jitter && (spec_is_clock(spec) || spec_is_hardware(spec)))
		options->flags |= PMUTAP_F_JITTER;
	if (sampling->call_graph == CALL_GRAPH_FP || sampling->call_graph == CALL_GRAPH_TABLE)
		options->flags |= PMUTAP_F_MARK_CUT | PMUTAP_F_FINISH_STACKS;
	/* By the time that a flight recorder's copies were read, their processes could be long gone. */
	if (sampling->call_graph == CALL_GRAPH_TABLE)
		options->flags |= PMUTAP_F_TABLES | (sampling->overwrite ? 0 : PMUTAP_F_COPY_STACKS);
	if (spec->clock == PMUTAP_CLOCK_WALL)
		set_wall_options(sampling, options);
	if (spec->clock == PMUTAP_CLOCK_NMI && sampling->pacers.count)
		set_pacers(&sampling->pacers, options);
}

void sampling_configure(const struct sampling *sampling, const struct backend *backend,
			struct event_spec *spec, struct pmutap_options *options)
{
	spec->attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
	if (spec->clock == PMUTAP_CLOCK_WALL)
		spec->attr.sample_type |= PERF_SAMPLE_WEIGHT;
	if (spec->tracepoint)
		spec->attr.sample_type |= PERF_SAMPLE_RAW;
	if (spec_is_page_fault(spec) && !bpf_filter_aggregates(sampling->bpf))
		spec->attr.sample_type |= PERF_SAMPLE_ADDR;
	if (sampling->cgroups)
		spec->attr.sample_type |= PERF_SAMPLE_CGROUP;
	spec->attr.context_switch = sampling->switches && spec == sampling->events.specs;
	spec->attr.write_backward = sampling->overwrite;
	spec->attr.watermark = !!sampling->wakeup_bytes;
	spec->attr.wakeup_watermark = sampling->wakeup_bytes;
	set_rate(sampling, backend, spec);
	if (sampling->call_graph)
		set_call_graph(sampling, backend, spec);

	*options = (struct pmutap_options){ .size = sizeof(*options) };
	if (backend_is_module(backend))
		set_module_options(sampling, spec, options);
	/* BPF counts native stacks only. */
	if (options->flags & PMUTAP_F_TABLES && backend->limits.features & PMUTAP_FEATURE_PYTHON &&
	    !bpf_filter_aggregates(sampling->bpf))
		options->flags |= PMUTAP_F_PYTHON;
	if (spec->clock == PMUTAP_CLOCK_WALL && sampling->describes_waits &&
	    backend->limits.features & PMUTAP_FEATURE_WAITS) {
		spec->attr.sample_type |= PERF_SAMPLE_RAW;
		options->flags |= PMUTAP_F_WAITS;
	}
}
