// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/option.h"

struct unit {
	const char *suffix;
	uint64_t scale;
};

struct option *join_options(const struct option *a, const struct option *b, const struct option *c)
{
	const struct option *tables[] = { a, b, c };
	size_t count = 0, capacity = 0;
	struct option *all = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct option *option = tables[i]; option && option->name; option++)
			*ARRAY_PUSH(all, count, capacity) = *option;
	*ARRAY_PUSH(all, count, capacity) = (struct option){};
	return all;
}

uint64_t option_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most)
		die_usage("%s wants a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			  option, least, most, text);
	return number;
}

static uint64_t scaled(const char *option, const char *text, const struct unit *units,
		       const char *wanted)
{
	char *end;
	double number = strtod(text, &end);

	for (; end != text && units->suffix; units++) {
		double value = number * units->scale;

		if (!strcasecmp(end, units->suffix) && value >= 0 && value < INT64_MAX)
			return value + 0.5;
	}
	die_usage("%s wants %s, not '%s'", option, wanted, text);
}

uint64_t option_duration(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ "ns", 1 }, { "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "", NSEC_PER_SEC }, { "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC }, { "d", 86400 * NSEC_PER_SEC }, {}
	};

	return scaled(option, text, units, "a time such as 500ms, 10s or 2h");
}

uint64_t option_size(const char *option, const char *text)
{
	static const struct unit units[] = {
		{ "", 1 }, { "B", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, {}
	};

	return scaled(option, text, units, "a size such as 512K, 100M or 2G");
}

uint64_t option_percent(const char *option, const char *text)
{
	static const struct unit units[] = { { "", 10000 }, { "%", 10000 }, {} };

	return scaled(option, text, units, "a percentage such as 5 or 0.5%");
}
