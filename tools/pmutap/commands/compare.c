// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/compare.h"
#include "commands/die.h"
#include "commands/load.h"
#include "output/advice.h"
#include "output/counterparts.h"
#include "output/gaps.h"

void comparison_load(struct comparison *comparison, const struct input *input, const struct path_list *baseline)
{
	if (path_list_has(baseline, "-") && path_list_has(&input->recordings, "-"))
		die_usage("only one of the two recordings can come from standard input");
	comparison->before = load_profile(input, baseline);
	comparison->after = load_profile(input, &input->recordings);
	comparison->before->label = path_list_name(baseline);
	comparison->after->label = path_list_name(&input->recordings);
	comparison->aliases = NO_ALIASES;
	find_counterparts(&comparison->aliases, comparison->before, comparison->after);
}

static const struct event *find_event(const struct profile *profile, const char *name)
{
	const struct event *event = next_wanted_event(profile, NULL);

	while (event && !event_is_named(event, name))
		event = next_wanted_event(profile, event);
	return event;
}

/* The event of the same name, whatever its modifiers; or NULL. */
static const struct event *same_event(const struct profile *baseline, const struct event *event)
{
	const char *bare = intern_printf("%.*s", (int)strcspn(event->name, ":"), event->name);

	/* A tracepoint's name has a colon of its own. */
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		bare = event->name;
	return find_event(baseline, event->name) ?: find_event(baseline, bare);
}

static void warn_if_partial(const struct profile *profile, const struct event *event)
{
	const char *gaps = gaps_brief(&profile->stream, event);

	if (*gaps)
		pr_warning("%s%s: Change and Relative count only the samples that are there; compare the shares",
			   profile->label, gaps);
}

const struct event *comparison_match(const struct comparison *comparison, const struct event *event,
				     enum weight_unit *unit)
{
	const struct event *same = same_event(comparison->before, event);
	const struct event *old = same ?: next_wanted_event(comparison->before, NULL);
	bool clocks = event_is_clock(old) && event_is_clock(event);
	bool comparable = (same || clocks) && !old->unweighed && !event->unweighed;

	if (!same)
		pr_warning("%s has no samples of %s; comparing with its %s", comparison->before->label, event->name,
			   old->name);
	if (comparable) {
		warn_if_partial(comparison->before, old);
		warn_if_partial(comparison->after, event);
	}
	*unit = !comparable ? UNIT_NONE : clocks ? UNIT_NANOSECONDS : UNIT_EVENTS;
	return old;
}

static bool has_chains(const struct event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

void comparison_check_chains(const struct comparison *comparison, const struct event *old, const struct event *event)
{
	if (has_chains(old) != has_chains(event))
		pr_warning("%s has no call chains, so callers seem to %s; record both with -g, or compare Self in a table",
			   has_chains(old) ? comparison->after->label : comparison->before->label,
			   has_chains(old) ? "have gone" : "be new");
}

void comparison_finish(struct comparison *comparison)
{
	fflush(stdout);
	advise(comparison->before, NULL);
	advise(comparison->after, NULL);
	profile_free(comparison->before);
	profile_free(comparison->after);
	dict_clear(&comparison->aliases);
}

static void show_difference(const struct comparison *comparison, const struct event *event,
			    const struct listing *listing, const struct table_layout *layout)
{
	enum weight_unit unit;
	const struct event *old = comparison_match(comparison, event, &unit);
	struct table *before = table_build(comparison->before, old, layout);
	struct table *after = table_build(comparison->after, event, layout);

	if (layout->by_total)
		comparison_check_chains(comparison, old, event);
	list_summary(listing, "Before: ", old);
	list_summary(listing, "After:  ", event);
	list_difference(listing, before, after, unit);
	table_free(before);
	table_free(after);
}

int compare_as_tables(const struct input *input, const struct path_list *baseline, const struct listing *listing,
		      struct table_layout *layout)
{
	struct comparison comparison;
	const struct event *event;

	comparison_load(&comparison, input, baseline);
	layout->aliases = &comparison.aliases;
	for (event = next_wanted_event(comparison.after, NULL); event;) {
		show_difference(&comparison, event, listing, layout);
		event = next_wanted_event(comparison.after, event);
		if (event)
			putchar('\n');
	}
	layout->aliases = NULL;
	comparison_finish(&comparison);
	return ferror(stdout) ? fail("cannot write the whole comparison to standard output") : EXIT_SUCCESS;
}
