// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/option.h"
#include "commands/perf_options.h"
#include "commands/perf_values.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/parse.h"

int next_option(int argc, char **argv, const char *letters, const struct option *names)
{
	int option;

	remember_command_line(argc, argv, letters, names);
	opterr = 0;
	option = getopt_long(argc, argv, letters, names, NULL);
	if (option != '?')
		return option;
	refer_option_to_perf(argv);
	/* It is not perf's either, so have getopt_long() come to it again, and say what is wrong. */
	opterr = 1;
	optind = 0;
	do
		option = getopt_long(argc, argv, letters, names, NULL);
	while (option != '?' && option != -1);
	return '?';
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

void option_sort_keys(struct table_layout *layout, const char *keys)
{
	const char *perfs = sort_key_of_perfs(keys);

	if (perfs)
		refer_value_to_perf("sort", intern_printf("sort key %s", perfs));
	exit_if_failed(table_layout_parse(layout, keys));
}

void option_events(struct spec_list *list, const char *text)
{
	const char *perfs = spec_only_in_perf(text);

	if (perfs)
		refer_value_to_perf("event", perfs);
	exit_if_failed(spec_list_parse(list, text));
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
