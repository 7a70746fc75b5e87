// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <time.h>

#include "output/times.h"

static const char *with_fraction(const char *whole, uint64_t time)
{
	return intern_printf("%s.%06u", whole, (unsigned int)(time % NSEC_PER_SEC / 1000));
}

static const char *in_seconds(const char *sign, uint64_t time)
{
	return with_fraction(intern_printf("%s%" PRIu64, sign, (uint64_t)(time / NSEC_PER_SEC)), time);
}

const char *format_time(const struct sample_stream *stream, enum time_base base, uint64_t time)
{
	uint64_t first = stream->span.first, date = time + stream->filter.date_offset;
	time_t seconds = date / NSEC_PER_SEC;
	char text[32];

	if (base == TIME_RELATIVE)
		return time < first ? in_seconds("-", first - time) : in_seconds("+", time - first);
	if (base == TIME_ABSOLUTE)
		return in_seconds("", time);
	strftime(text, sizeof(text), "%FT%T", localtime(&seconds));
	return with_fraction(text, date);
}
