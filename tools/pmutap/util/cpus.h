/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of CPUs, written as the kernel writes them: 0,2-5. */
#ifndef PMUTAP_UTIL_CPUS_H
#define PMUTAP_UTIL_CPUS_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

#define MAX_CPUS	8192

/* The CPUs are in ascending order, without repeats.  Whoever has the list frees @cpus. */
struct cpu_list {
	int *cpus;
	size_t count;
};

/* Returns 0, or -EINVAL if @text is not a list of CPUs below MAX_CPUS. */
int cpu_list_parse(struct cpu_list *list, const char *text);
bool cpu_list_has(const struct cpu_list *list, int cpu);

__must_check int cpus_online(struct cpu_list *list);
__must_check int cpus_possible(struct cpu_list *list);

#endif
