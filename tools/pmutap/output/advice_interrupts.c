// SPDX-License-Identifier: GPL-2.0-only
/*
 * A maskable interrupt that falls due while interrupts are off is taken when they come on
 * again.  All the time in between is then charged to the code that turns them on.
 */
#include <string.h>

#include "output/adviser.h"
#include "output/units.h"

#define NOTABLE_PERCENT	5

/* Not the idle loop's: what it is charged with is idle time. */
static const char * const unmaskers[] = {
	"_raw_spin_unlock_irq", "_raw_spin_unlock_irqrestore", "_raw_read_unlock_irq",
	"_raw_read_unlock_irqrestore", "_raw_write_unlock_irq", "_raw_write_unlock_irqrestore",
	"finish_task_switch", "handle_softirqs", "__do_softirq", "__softirqentry_text_start",
	"arch_local_irq_enable", "arch_local_irq_restore", "local_daif_restore", "el0_svc",
	"el0_svc_common", "el0_da", "syscall_enter_from_user_mode",
};

/* It runs with interrupts off, so a sample under it came by an NMI. */
#define MASKED_FUNCTION	"hrtimer_interrupt"

struct survey {
	uint64_t running;
	uint64_t weights[ARRAY_SIZE(unmaskers)];
	bool saw_masked_code;
};

/* Whatever suffix the compiler gave it, as in finish_task_switch.isra.0. */
static bool is_function(const struct frame *frame, const char *name)
{
	size_t length = strlen(name);

	return frame->dso->kind == DSO_KERNEL && !strncmp(frame->name, name, length) &&
	       strchr(".", frame->name[length]);
}

/* The frames at the sample's own address end with the first that is not inlined. */
static void survey_own_frames(struct survey *survey, const struct stack_walk *walk)
{
	for (const struct frame **frame = walk->stack.frames;; frame++) {
		for (size_t i = 0; i < ARRAY_SIZE(unmaskers); i++) {
			if (is_function(*frame, unmaskers[i])) {
				survey->weights[i] += walk->entry->weight;
				return;
			}
		}
		if (!(*frame)->inlined)
			return;
	}
}

static void survey_stack(struct survey *survey, const struct stack_walk *walk)
{
	/* A thread that waits is not interrupted, and does wait in the scheduler. */
	if (walk->key->state > PMUTAP_THREAD_RUNNING)
		return;
	survey->running += walk->entry->weight;
	survey_own_frames(survey, walk);
	for (size_t i = 0; i < walk->stack.count; i++)
		survey->saw_masked_code |= is_function(walk->stack.frames[i], MASKED_FUNCTION);
}

static bool is_x86(const char *arch)
{
	return arch && (!strcmp(arch, "x86_64") || (arch[0] == 'i' && strstr(arch, "86")));
}

static bool is_arm64(const char *arch)
{
	return arch && (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64"));
}

static bool is_timer(const struct event *event)
{
	return event_is_clock(event) && !event_is_named(event, "nmi-clock");
}

/* A recording states the worst among its events, which beside a timer says nothing of the others. */
static enum source_kind stated_kind(const struct event_list *list, const struct event *event)
{
	for (size_t i = 0; event->interrupts == SOURCE_MASKABLE && i < list->count; i++)
		if (is_timer(list->events[i]))
			return SOURCE_UNKNOWN;
	return event->interrupts;
}

static bool may_be_blind(const struct event *event, enum source_kind stated, const char *arch)
{
	uint32_t type = event->attr.type;

	if (is_timer(event))
		return true;
	/* These are sampled where they happen, with no interrupt. */
	if (!event_is_clock(event) && (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT ||
				       type == PERF_TYPE_BREAKPOINT))
		return false;
	return stated ? stated == SOURCE_MASKABLE : is_arm64(arch);
}

static const char *cure_for(const struct event *event, const char *arch)
{
	if (is_x86(arch))
		return is_timer(event) ? "record with -e cycles, or with -e nmi-clock if there is no PMU" :
					 "record with no BPF program (--filter, --aggregate, --bpf)";
	if (!is_arm64(arch))
		return "record with -e cycles, where the PMU's interrupt is an NMI";
	return intern_printf("boot with irqchip.gicv3_pseudo_nmi=1 (it needs CONFIG_ARM64_PSEUDO_NMI), %s; a BPF program is blind even then",
			     is_timer(event) ? "and record with -e cycles" : "and record again");
}

void advise_on_interrupts(struct adviser *adviser)
{
	struct stack_walk walk = { .profile = adviser->profile, .event = adviser->event };
	const char *arch = adviser->profile->stream.machine.arch;
	const struct event *event = adviser->event;
	enum source_kind stated = stated_kind(&adviser->profile->stream.events, event);
	struct survey survey = {};
	size_t heaviest = 0;
	uint64_t sum = 0;

	if (!may_be_blind(event, stated, arch))
		return;
	while (stack_walk_next(&walk))
		survey_stack(&survey, &walk);
	for (size_t i = 0; i < ARRAY_SIZE(unmaskers); i++) {
		sum += survey.weights[i];
		if (survey.weights[i] > survey.weights[heaviest])
			heaviest = i;
	}
	if (percent_of(sum, survey.running) < NOTABLE_PERCENT ||
	    (survey.saw_masked_code && !stated && !is_timer(event)))
		return;
	adviser_warn(adviser, percent_of(sum, survey.running),
		     intern_printf("%s is in code that turns interrupts on, such as %s",
				   event_has_states(event) ? "running time" : adviser_self(adviser),
				   unmaskers[heaviest]),
		     intern_printf("%s cannot sample while they are off, so that stands for whatever ran before it; %s%s",
				   event->name, event_has_states(event) ? "for a second profile, without the waits, " : "",
				   cure_for(event, arch)));
}
