// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/option.h"
#include "commands/perf_options.h"
#include "util/alloc.h"
#include "util/parse.h"

int next_option(int argc, char **argv, const char *letters, const struct option *names)
{
	int option = getopt_long(argc, argv, letters, names, NULL);

	if (option == '?')
		refer_option_to_perf(argc, argv, letters, names);
	return option;
}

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

uint64_t option_milliseconds(const char *option, const char *text)
{
	if (text[strspn(text, "0123456789.")])
		return option_duration(option, text);
	return option_number(option, text, 0, INT32_MAX) * NSEC_PER_MSEC;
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

void option_default_mode(const char **mode, bool user)
{
	const char *wanted = user ? "u" : "k";

	if (*mode && strcmp(*mode, wanted))
		die_usage("--all-user and --all-kernel exclude each other; with neither, both are observed");
	*mode = wanted;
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
