// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/units.h"
#include "util/alloc.h"
#include "util/dict.h"

struct short_text format_weight(uint64_t weight, bool nanoseconds)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	struct short_text result;
	double value = weight;
	size_t unit = 0;

	if (!nanoseconds)
		return format_count(weight);
	for (; value >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit ? 2 : 0, value, units[unit]);
	return result;
}

const char *printable(const char *name)
{
	size_t size = strlen(name) * strlen("\\xNN") + 1;
	char *escaped = xmalloc(size);

	name = intern(text_escape(escaped, size, name));
	free(escaped);
	return name;
}
