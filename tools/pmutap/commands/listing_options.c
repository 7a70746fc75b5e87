// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/listing_options.h"
#include "commands/option.h"

static const struct option options[] = {
	{ "field-separator", required_argument, NULL, 't' },
	{ "limit", required_argument, NULL, OPT_LIMIT },
	{ "full-names", no_argument, NULL, OPT_FULL_NAMES },
	{ "times", required_argument, NULL, OPT_TIMES },
	{}
};

int listing_getopt(int argc, char **argv, const char *letters, const struct option *own)
{
	struct option *all = join_options(options, own, NULL);
	int option = input_getopt(argc, argv, intern_printf("t:%s", letters), all);

	free(all);
	return option;
}

static enum time_base parse_times(const char *text)
{
	if (!strcmp(text, "relative"))
		return TIME_RELATIVE;
	if (!strcmp(text, "monotonic"))
		return TIME_ABSOLUTE;
	if (!strcmp(text, "realtime"))
		return TIME_DATE;
	die_usage("--times wants relative, monotonic or realtime, not '%s'", text);
}

bool listing_option(struct listing *listing, int option, const char *argument)
{
	switch (option) {
	case 't':
		if (strlen(argument) != 1 || strchr("\".\n", *argument))
			die_usage("-t wants one character, such as a comma, not '%s'", argument);
		listing->separator = *argument;
		return true;
	case OPT_LIMIT:
		listing->most_rows = option_number("--limit", argument, 0, INT32_MAX);
		return true;
	case OPT_FULL_NAMES:
		listing->full_names = true;
		return true;
	case OPT_TIMES:
		listing->times = parse_times(argument);
		return true;
	default:
		return false;
	}
}
