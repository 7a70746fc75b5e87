// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/graph_options.h"
#include "commands/option.h"
#include "output/focus.h"

const struct option graph_options[] = {
	{ "title", required_argument, NULL, OPT_TITLE },
	{ "threads", no_argument, NULL, OPT_THREADS },
	{ "reverse", no_argument, NULL, OPT_REVERSE },
	{ "icicle", no_argument, NULL, OPT_ICICLE },
	{ "inverted", no_argument, NULL, OPT_ICICLE },
	{ "min-width", required_argument, NULL, OPT_MIN_WIDTH },
	{ "depth", required_argument, NULL, OPT_ROWS },
	{ "focus", required_argument, NULL, OPT_FOCUS },
	{ "hide", required_argument, NULL, OPT_HIDE },
	{}
};

/* The argument of each --hide. */
static struct dict hidden_texts;

/* In percent, and never zero. */
static double option_width(const char *text)
{
	char *end;
	double width = strtod(text, &end);

	if (*end != '%')
		width *= 100.0 / GRAPH_WIDTH;
	if (end == text || !(width >= 0 && width <= 100) || (*end && strcmp(end, "%") && strcmp(end, "px")))
		die_usage("--min-width wants pixels up to %d, or a percentage as in 0.5%%, not '%s'", GRAPH_WIDTH, text);
	return max(width, 1e-12);
}

/* Each --hide adds to those before it. */
static const regex_t *option_hidden(const char *text)
{
	static const char *all;
	static regex_t pattern;
	char why[128];
	int error;

	dict_get(&hidden_texts, text, strlen(text), NULL);
	if (all)
		regfree(&pattern);
	all = all ? intern_printf("%s|%s", all, text) : text;
	error = regcomp(&pattern, all, REG_EXTENDED | REG_NOSUB);
	if (!error)
		return &pattern;
	regerror(error, &pattern, why, sizeof(why));
	die_usage("--hide wants a regular expression, as for grep -E, not '%s': %s", text, why);
}

bool graph_option(struct export *export, int option, const char *argument)
{
	if (option == OPT_TITLE)
		export->title = argument;
	else if (option == OPT_THREADS)
		export->tree.threads = true;
	else if (option == OPT_REVERSE)
		export->tree.callers = true;
	else if (option == OPT_FOCUS)
		export->tree.focus = argument;
	else if (option == OPT_HIDE)
		export->tree.hidden = option_hidden(argument);
	else if (option == OPT_ICICLE)
		export->graph.icicle = true;
	else if (option == OPT_MIN_WIDTH)
		export->graph.least_percent = option_width(argument);
	else if (option == OPT_ROWS)
		export->graph.most_rows = option_number("--depth", argument, 0, INT32_MAX) ?: INT32_MAX;
	else
		return false;
	return true;
}

void graph_check(const struct export *export, int (*write)(const struct export *export))
{
	if (write != export_svg && (export->graph.icicle || export->graph.least_percent || export->graph.most_rows))
		die_usage("--icicle, --min-width and --depth are for a flame graph; add -o FILE.svg");
	if (write != export_svg && write != export_folded &&
	    (export->tree.callers || export->tree.focus || export->tree.hidden))
		die_usage("--reverse, --focus and --hide are for --format svg or folded");
}

void graph_find_focus(struct export *export)
{
	const struct baseline *baseline = export->tree.baseline;
	const char **focus = &export->tree.focus;
	bool found;

	if (!*focus)
		return;
	exit_if_failed(focus_find(export->profile, export->event, focus, &found));
	if (!found && baseline)
		exit_if_failed(focus_find(baseline->profile, baseline->event, focus, &found));
	if (!found)
		die("no stack has a function '%s'%s; spell it as `pmutap report` does", *focus,
		    focus_nearest(export->profile, export->event, *focus));
}

static bool matches_a_frame(const regex_t *pattern, struct profile *profile)
{
	const struct location *location;

	stack_table_name(&profile->stream.stacks);
	dict_for_each(&profile->stream.stacks.locations, location)
		for (const struct frame *frame = location->frames; frame < location->frames + location->nr_frames; frame++)
			if (!regexec(pattern, frame->function, 0, NULL, 0) || !regexec(pattern, frame->dso->name, 0, NULL, 0))
				return true;
	return false;
}

void graph_check_hidden(const struct export *export)
{
	const struct baseline *baseline = export->tree.baseline;
	const void *item;
	regex_t pattern;

	dict_for_each(&hidden_texts, item) {
		const char *text = dict_key(&hidden_texts, item);

		if (regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB))
			continue;
		if (!matches_a_frame(&pattern, export->profile) && !(baseline && matches_a_frame(&pattern, baseline->profile)))
			pr_warning("--hide '%s' matches no function or file; spell it as `pmutap report` does", text);
		regfree(&pattern);
	}
}
