// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "bpf/expression.h"
#include "commands/perf_options.h"
#include "commands/perf_values.h"
#include "util/alloc.h"
#include "util/dict.h"
#include "util/text.h"

static const char * const perf_sort_keys[] = {
	"abort", "addr_from", "addr_to", "blocked", "cgroup_id", "code_page_size", "cycles", "data_page_size",
	"dcacheline", "dso_daddr", "dso_from", "dso_size", "dso_to", "in_tx", "ins_lat", "ipc_lbr", "ipc_null",
	"local_ins_lat", "local_p_stage_cyc", "local_weight", "locked", "mem", "mispredict", "overhead",
	"overhead_children", "overhead_guest_sys", "overhead_guest_us", "overhead_sys", "overhead_us",
	"p_stage_cyc", "parent", "period", "phys_daddr", "sample", "snoop", "socket", "srcline_from",
	"srcline_to", "symbol_daddr", "symbol_from", "symbol_iaddr", "symbol_size", "symbol_to", "tlb", "trace",
	"transaction", "weight",
};

/* Items of the lists that options take.  @perfs is NULL where perf 6.1 has none; its addr is that of the data. */
static const struct {
	const char *option, *ours, *perfs;
} items[] = {
	{ "sort", "function", "symbol" }, { "sort", "file", "dso" }, { "sort", "command", "comm" },
	{ "sort", "thread", "pid" }, { "sort", "tid", "pid" }, { "sort", "source", "srcfile" },
	{ "sort", "line", "srcline" }, { "sort", "process" }, { "sort", "state" }, { "sort", "address" },
	{ "fields", "state" }, { "event", "wall-clock" }, { "event", "nmi-clock" },
};

const char *sort_key_of_perfs(const char *keys)
{
	do {
		int length = strcspn(keys, ",");

		for (size_t i = 0; i < ARRAY_SIZE(perf_sort_keys); i++)
			if (!strncmp(perf_sort_keys[i], keys, length) && !perf_sort_keys[i][length])
				return perf_sort_keys[i];
		keys += length;
	} while (*keys++);
	return NULL;
}

bool time_is_perfs(const char *text)
{
	return strstr(text, "%/") || (strstr(text, "%-") && strchr(text, ',')) ||
	       (!text[strspn(text, "0123456789., ")] && strchr(text, ' ') && strchr(text, ',') != strrchr(text, ','));
}

/* perf has neither dates nor times from the first sample, and does not mix percentages with times. */
static bool perf_takes_time(const char *text)
{
	if (strchr(text, '%'))
		return strstr(text, "%/") || strstr(text, "%-");
	return !text[strspn(text, "0123456789., ")];
}

/* Whether perf's option of that @name can make no use of @value. */
static bool is_ours_alone(const char *command, const char *name, const char *value)
{
	struct expression expression;

	if (!strcmp(name, "time"))
		return !perf_takes_time(value);
	if (!strcmp(name, "filter"))
		return !strcmp(command, "record") && expression_parse(&expression, value);
	return !strcmp(name, "call-graph") && starts_with(value, "table");
}

/* A field may have a sign before it, and an event its modifiers or terms after it. */
static const char *item_for_perf(const char *name, const char *item)
{
	const char *bare = item + strspn(item, "+-");

	bare = intern_printf("%.*s", (int)strcspn(bare, ":/"), bare);
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		if (!strcmp(name, items[i].option) && !strcmp(bare, items[i].ours))
			return items[i].perfs;
	return item;
}

const char *value_for_perf(const char *command, const char *name, const char *value, const char **dropped)
{
	char *copy, *rest, *item;
	const char *kept = NULL;

	if (is_ours_alone(command, name, value)) {
		*dropped = intern_printf("%s --%s %s", *dropped, name, shell_word(value));
		return NULL;
	}
	copy = xstrdup(value);
	rest = copy;
	while ((item = strsep(&rest, ","))) {
		const char *perfs = item_for_perf(name, item);

		if (perfs)
			kept = kept ? intern_printf("%s,%s", kept, perfs) : intern(perfs);
		else
			*dropped = intern_printf("%s --%s %s", *dropped, name, shell_word(item));
	}
	free(copy);
	return kept;
}
