// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/cpus.h"
#include "util/file.h"
#include "util/message.h"

/* The CPU number at *@text, or -1; moves past it. */
static long take_cpu(const char **text)
{
	char *end;
	long cpu;

	if (!isdigit((unsigned char)**text))
		return -1;
	cpu = strtol(*text, &end, 10);
	*text = end;
	return cpu < MAX_CPUS ? cpu : -1;
}

int cpu_list_parse(struct cpu_list *list, const char *text)
{
	bool named[MAX_CPUS] = {};
	size_t capacity = 0;
	long highest = 0;

	*list = (struct cpu_list){};
	do {
		long first = take_cpu(&text), last = first;

		if (*text == '-') {
			text++;
			last = take_cpu(&text);
		}
		if (first < 0 || last < first || (*text && *text != ','))
			return -EINVAL;
		memset(named + first, true, last - first + 1);
		highest = max(highest, last);
	} while (*text++);

	for (int cpu = 0; cpu <= highest; cpu++)
		if (named[cpu])
			*ARRAY_PUSH(list->cpus, list->count, capacity) = cpu;
	return 0;
}

bool cpu_list_has(const struct cpu_list *list, int cpu)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->cpus[i] == cpu)
			return true;
	return false;
}

static int read_list(const char *path, struct cpu_list *list)
{
	char *text = read_line(path);
	bool good = text && !cpu_list_parse(list, text);

	free(text);
	return good ? 0 : fail("cannot read %s; is sysfs mounted?", path);
}

int cpus_online(struct cpu_list *list)
{
	return read_list("/sys/devices/system/cpu/online", list);
}

int cpus_possible(struct cpu_list *list)
{
	return read_list("/sys/devices/system/cpu/possible", list);
}
