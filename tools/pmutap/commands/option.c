// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/option.h"
#include "util/alloc.h"
#include "util/parse.h"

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

	exit_if_failed(parse_number(option, text, least, most, &number));
	return number;
}

uint64_t option_duration(const char *option, const char *text)
{
	uint64_t ns;

	exit_if_failed(parse_duration(option, text, &ns));
	return ns;
}

uint64_t option_size(const char *option, const char *text)
{
	uint64_t bytes;

	exit_if_failed(parse_size(option, text, &bytes));
	return bytes;
}

uint64_t option_percent(const char *option, const char *text)
{
	uint64_t millionths;

	exit_if_failed(parse_percent(option, text, &millionths));
	return millionths;
}

struct cpu_list option_cpus(const char *option, const char *text)
{
	struct cpu_list list;

	if (cpu_list_parse(&list, text))
		die_usage("%s wants CPUs below %d, such as 0,2-5, not '%s'",
			  option, MAX_CPUS, text);
	return list;
}

enum backend_choice option_backend(const char *text)
{
	if (!strcmp(text, "module"))
		return BACKEND_MODULE;
	if (!strcmp(text, "perf"))
		return BACKEND_PERF;
	if (strcmp(text, "auto"))
		die_usage("--backend wants module, perf or auto, not '%s'", text);
	return BACKEND_AUTO;
}

enum pmutap_counters option_counters(const char *text)
{
	if (!strcmp(text, "direct"))
		return PMUTAP_COUNTERS_DIRECT;
	if (!strcmp(text, "shared"))
		return PMUTAP_COUNTERS_SHARED;
	if (strcmp(text, "auto"))
		die_usage("--counters wants auto, direct or shared, not '%s'", text);
	return PMUTAP_COUNTERS_AUTO;
}
