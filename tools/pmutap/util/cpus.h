/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of CPUs, written as the kernel writes them: 0,2-5. */
#ifndef PMUTAP_UTIL_CPUS_H
#define PMUTAP_UTIL_CPUS_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_CPUS	8192

/* Ascending, without repeats; the owner frees @cpus. */
struct cpu_list {
	int *cpus;
	size_t count;
};

/* Returns 0, or -EINVAL if @text is not a list of CPUs below MAX_CPUS. */
int cpu_list_parse(struct cpu_list *list, const char *text);
/* The same for the argument of @option; a bad one ends the program. */
struct cpu_list option_cpus(const char *option, const char *text);
bool cpu_list_has(const struct cpu_list *list, int cpu);

struct cpu_list cpus_online(void);
struct cpu_list cpus_possible(void);

#endif
