// SPDX-License-Identifier: GPL-2.0-only
#include "output/advice.h"
#include "output/adviser.h"
#include "output/gaps.h"
#include "output/units.h"
#include "util/message.h"

static void advise_on_lists(struct dso_set *set)
{
	const struct dso *dso;

	if (set->options.kallsyms && !kernel_has_list(&set->kernel, KERNEL_LIST_GIVEN))
		pr_warning("--kallsyms %s was not used: it is empty, or its addresses are all zero; make it with `sudo cat /proc/kallsyms >FILE`",
			   set->options.kallsyms);
	dict_for_each(&set->dsos, dso)
		if (dso->jit.place.first_bad_line)
			pr_warning("%s: line %zu " JIT_MAP_BAD_LINE, dso->file.path,
				   dso->jit.place.first_bad_line);
}

static bool is_shown(const struct profile *profile, const struct event *event,
		     const struct event *only)
{
	if (only)
		return event == only;
	return event->samples && filter_wants_event(&profile->stream.filter, event);
}

static void advise_on_event(struct adviser *adviser)
{
	if (adviser->event->unweighed)
		pr_warning("the samples of %s do not have their periods, which vary, so each weighs one; record without --no-period, or with a fixed period (-c)",
			   adviser->event->name);
	advise_on_stacks(adviser);
	advise_on_blame(adviser);
	advise_on_names(adviser);
	advise_on_python(adviser);
	advise_on_interrupts(adviser);
}

void advise(struct profile *profile, const struct event *only)
{
	struct adviser adviser = { .profile = profile, .said = DICT_OF(struct event *) };
	size_t shown = 0;

	gaps_advise(&profile->stream, only, profile->label);
	for (size_t i = 0; i < profile->stream.events.count; i++)
		shown += is_shown(profile, profile->stream.events.events[i], only);
	adviser.names_event = shown > 1;
	for (size_t i = 0; i < profile->stream.events.count; i++) {
		adviser.event = profile->stream.events.events[i];
		if (is_shown(profile, adviser.event, only))
			advise_on_event(&adviser);
	}
	advise_on_lists(&profile->stream.machine.dsos);
	dict_clear(&adviser.said);
}
