// SPDX-License-Identifier: GPL-2.0-only
/* Kernel memory, as the growth of the allocators' own totals over many objects. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "bench.h"
#include "lib/child.h"

#define OBJECTS	2000
/* Enough to keep each within the module's limit on the events of one task. */
#define TASKS	10

static double slab_bytes(void)
{
	FILE *file = fopen("/proc/slabinfo", "r");
	unsigned long active, size;
	double total = 0;
	char line[512];

	if (!file)
		unavailable("/proc/slabinfo: %m");
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%*s %lu %*u %lu", &active, &size) == 2)
			total += (double)active * size;
	}
	fclose(file);
	return total;
}

static double percpu_bytes(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	double total = 0;
	char line[128];

	if (!file)
		unavailable("/proc/meminfo: %m");
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "Percpu:", 7))
			total = 1024.0 * atol(line + 7);
	}
	fclose(file);
	return total;
}

static double kernel_bytes(void)
{
	return slab_bytes() + percpu_bytes();
}

/* With its open file, and without a ring. */
double event_memory(const struct setup *setup)
{
	const struct rlimit files = { 2 * OBJECTS, 2 * OBJECTS };
	struct perf_event_attr attr = counter_attr(setup->source);
	struct child tasks[TASKS];
	double before;

	if (setrlimit(RLIMIT_NOFILE, &files))
		unavailable("cannot have %d files open: %m", OBJECTS);
	attr.disabled = 1;
	for (int i = 0; i < TASKS; i++) {
		child_fork(&tasks[i], body_spin, NULL);
		open_event(&attr, setup->source, tasks[i].pid, -1);
	}
	before = kernel_bytes();
	for (int i = 0; i < OBJECTS; i++)
		open_event(&attr, setup->source, tasks[i % TASKS].pid, -1);
	return (kernel_bytes() - before) / OBJECTS;
}

static double memory_per_thread(void)
{
	double before = kernel_bytes();

	start_sleepers(OBJECTS);
	return (kernel_bytes() - before) / OBJECTS;
}

/* What a new thread takes for inheriting one event. */
double task_memory(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);
	double alone;

	/* Use up the objects that the allocators have in hand, and count as taken. */
	start_sleepers(OBJECTS / 4);
	alone = memory_per_thread();
	attr.inherit = 1;
	open_event(&attr, setup->source, 0, -1);
	return memory_per_thread() - alone;
}
