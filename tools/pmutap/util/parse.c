// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "util/message.h"
#include "util/parse.h"

struct unit {
	const char *suffix;
	uint64_t scale;
};

int parse_number(const char *what, const char *text, uint64_t least, uint64_t most,
		 uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || *number < least || *number > most)
		return fail_usage("%s wants a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
				  what, least, most, text);
	return 0;
}

static int scaled(const char *what, const char *text, const struct unit *units, const char *wanted,
		  uint64_t *result)
{
	char *end;
	double number = strtod(text, &end);

	for (; end != text && units->suffix; units++) {
		double value = number * units->scale;

		if (!strcasecmp(end, units->suffix) && value >= 0 && value < INT64_MAX) {
			*result = value + 0.5;
			return 0;
		}
	}
	return fail_usage("%s wants %s, not '%s'", what, wanted, text);
}

int parse_duration(const char *what, const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "ns", 1 }, { "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "", NSEC_PER_SEC }, { "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC }, { "d", 86400 * NSEC_PER_SEC }, {}
	};

	return scaled(what, text, units, "a time such as 500ms, 10s or 2h", ns);
}

int parse_size(const char *what, const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 }, { "B", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, {}
	};

	return scaled(what, text, units, "a size such as 512K, 100M or 2G", bytes);
}

int parse_percent(const char *what, const char *text, uint64_t *millionths)
{
	static const struct unit units[] = { { "", 10000 }, { "%", 10000 }, {} };

	return scaled(what, text, units, "a percentage such as 5 or 0.5%", millionths);
}
