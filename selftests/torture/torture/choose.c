// SPDX-License-Identifier: GPL-2.0-only
/* Events of every kind.  Most can be opened, since a refusal reaches little of the module. */
#include <unistd.h>

#include "load.h"
#include "torture.h"

#ifdef __x86_64__
#define IS_X86	true
#else
#define IS_X86	false
#endif

/* The kernel says what the machine has, so that a source which the module refuses is missed. */
void find_sources(void)
{
	static const char *const tracepoints[NR_TRACEPOINTS] = {
		"sched/sched_switch", "sched/sched_process_exit", "task/task_rename",
	};
	struct perf_event_attr cycles = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int fd = event_open_on(ON_PERF, &cycles, 0, -1, -1, 0);

	for (int i = 0; i < NR_SOURCES; i++)
		arena->has[i] = true;
	arena->has[NMI_CLOCK] = IS_X86;
	arena->has[SHARED] = fd >= 0;
	arena->has[DIRECT] = !IS_X86 || (fd >= 0 && read_number("/proc/sys/kernel/nmi_watchdog") < 1);
	arena->way = arena->has[DIRECT] ? DIRECT : SHARED;
	if (fd >= 0)
		close(fd);

	for (int i = 0; i < NR_TRACEPOINTS; i++)
		arena->tracepoints[i] = tracepoint_id(tracepoints[i]);
}

static bool needs_privilege(enum source source)
{
	return source == NMI_CLOCK || source == TRACEPOINT || source == PAGE_FAULTS;
}

static enum source choose_source(__u64 *seed)
{
	for (;;) {
		enum source source = pick(seed, NR_SOURCES);

		if (IS_X86 && source <= SHARED && !one_in(seed, 20))
			source = arena->way;
		if (arena->has[source] && !(getuid() && needs_privilege(source)))
			return source;
	}
}

static void choose_wall_clock(__u64 *seed, struct wish *wish)
{
	wish->options.clock = PMUTAP_CLOCK_WALL;
	wish->attr.sample_type &= ~PERF_SAMPLE_READ;
	if (one_in(seed, 2)) {
		wish->options.flags |= PMUTAP_F_WAITS;
		wish->attr.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT;
	}
	if (one_in(seed, 3))
		wish->options.flags |= PMUTAP_F_WALL_LIGHT;
	else
		wish->options.idle_period = longer_if_debug(50 * MSEC, 8);
}

static void describe_source(__u64 *seed, struct wish *wish)
{
	static const __u64 software[] = {
		PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES,
		PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_DUMMY,
	};
	struct perf_event_attr *attr = &wish->attr;

	switch (wish->source) {
	case DIRECT:
	case SHARED:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = PERF_COUNT_HW_CPU_CYCLES;
		wish->options.counters = wish->source == DIRECT ? PMUTAP_COUNTERS_DIRECT :
								  PMUTAP_COUNTERS_SHARED;
		break;
	case SOFTWARE:
		attr->config = software[pick(seed, 5)];
		if (attr->config != PERF_COUNT_SW_TASK_CLOCK)
			attr->sample_period = attr->config == PERF_COUNT_SW_PAGE_FAULTS ? 0 :
					      pick(seed, 8);
		break;
	case NMI_CLOCK:
		wish->options.clock = PMUTAP_CLOCK_NMI;
		break;
	case WALL_CLOCK:
		choose_wall_clock(seed, wish);
		break;
	case TRACEPOINT:
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = arena->tracepoints[pick(seed, NR_TRACEPOINTS)];
		attr->sample_period = pick(seed, 8);
		attr->sample_type |= random_next(seed) & PERF_SAMPLE_RAW;
		break;
	case PAGE_FAULTS:
		attr->config = PERF_COUNT_SW_PAGE_FAULTS;
		attr->sample_period = 1 + pick(seed, 8);
		attr->sample_type |= PERF_SAMPLE_ADDR;
		break;
	default:
		break;
	}
	if (attr->sample_period && one_in(seed, 4)) {
		attr->freq = 1;
		attr->sample_freq = pick(seed, 1200 / longer_if_debug(4, 8));
	}
}

static void choose_target(__u64 *seed, struct wish *wish)
{
	struct open_request *request = &wish->request;

	*request = (struct open_request){
		.attr		= &wish->attr,
		.pid		= one_in(seed, 6) ? 0 : arena->victims[pick(seed, NR_VICTIMS)],
		.cpu		= (int)pick(seed, arena->nr_cpus + 1) - 1,
		.group_fd	= -1,
		.options	= &wish->options,
	};
	if (request->cpu >= 0 && one_in(seed, getuid() ? 50 : 3)) {
		request->flags = one_in(seed, 3) ? PERF_FLAG_PID_CGROUP : 0;
		request->pid = request->flags ? arena->cgroups[pick(seed, NR_CGROUPS)] : -1;
		wish->options.flags |= random_next(seed) & PMUTAP_F_HOTPLUG;
	} else if (one_in(seed, 4)) {
		wish->options.flags |= PMUTAP_F_PROCESS;
	}
}

void choose_event(__u64 *seed, struct wish *wish)
{
	static const __u64 fields = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_READ | PERF_SAMPLE_CPU |
				    PERF_SAMPLE_ID | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER;
	static const __u64 flags = PMUTAP_F_JITTER | PMUTAP_F_MARK_CUT | PMUTAP_F_FINISH_STACKS;
	struct perf_event_attr *attr = &wish->attr;

	wish->source = choose_source(seed);
	wish->options = (struct pmutap_options){ .flags = random_next(seed) & flags };
	/* All CPUs share one of the host's, of which each could otherwise take a quarter. */
	wish->options.budget = PMUTAP_BUDGET_MIN * (1 + pick(seed, 20));

	*attr = cpu_clock_attr(one_in(seed, 100) ? 1 : longer_if_debug((1 + pick(seed, 20)) * MSEC, 8));
	attr->sample_type |= random_next(seed) & fields;
	attr->sample_regs_user = 0xff;
	attr->sample_stack_user = 512;
	attr->sample_max_stack = one_in(seed, 3) ? pick(seed, 200) : 0;
	attr->read_format |= one_in(seed, 3) ? PERF_FORMAT_GROUP : 0;
	attr->disabled = one_in(seed, 4);
	attr->inherit = one_in(seed, 2);
	attr->inherit_stat = one_in(seed, 3);
	attr->pinned = one_in(seed, 10);
	attr->exclusive = one_in(seed, 20);
	attr->exclude_kernel = one_in(seed, 4) || getuid();
	attr->enable_on_exec = one_in(seed, 8);
	attr->remove_on_exec = !attr->enable_on_exec && one_in(seed, 8);
	attr->context_switch = one_in(seed, 6);
	attr->wakeup_events = pick(seed, 4);
	attr->sample_id_all = 1;
	attr->mmap2 = one_in(seed, 2);
	attr->build_id = one_in(seed, 2);
	attr->comm = one_in(seed, 2);
	if (attr->inherit && !one_in(seed, 8))
		attr->sample_type &= ~PERF_SAMPLE_READ;

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !one_in(seed, 4))
		wish->options.flags |= PMUTAP_F_TABLES;
	if (wish->options.flags & PMUTAP_F_TABLES && !(attr->sample_type & PERF_SAMPLE_STACK_USER))
		wish->options.flags |= random_next(seed) & PMUTAP_F_COPY_STACKS;

	describe_source(seed, wish);
	choose_target(seed, wish);
}
