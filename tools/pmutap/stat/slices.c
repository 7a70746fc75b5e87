// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "process/proc.h"
#include "stat/slices.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"

#define for_each_slice(slice, slices) \
	for (struct counters *slice = (slices)->all; slice < (slices)->all + (slices)->count; slice++)

/* What is being divided. */
struct whole {
	struct slices *slices;
	struct target target;
	struct event_spec *specs;
	size_t count;
};

static struct counters *add_slice(const struct whole *whole)
{
	struct slices *slices = whole->slices;
	struct counters *slice = ARRAY_PUSH(slices->all, slices->count, slices->capacity);

	counters_init(slice, &whole->target, whole->specs, whole->count);
	return slice;
}

static void add_thread(pid_t tid, void *whole)
{
	char *comm = read_line(intern_printf("/proc/%d/comm", tid));
	struct counters *slice;

	if (!comm)
		return;
	slice = add_slice(whole);
	slice->thread = intern_printf("%s-%d", comm, tid);
	slice->target.whole_cpus = false;
	slice->target.tids = memcpy(xmalloc(sizeof(tid)), &tid, sizeof(tid));
	slice->target.nr_tids = 1;
	slice->target.pids = slice->target.tids;
	slice->target.nr_pids = 1;
	free(comm);
}

static void add_process(pid_t pid, void *whole)
{
	proc_for_each(intern_printf("/proc/%d/task", pid), add_thread, whole);
}

static void add_threads(struct whole *whole)
{
	const struct target *target = &whole->target;

	if (target->whole_cpus)
		proc_for_each("/proc", add_process, whole);
	for (size_t i = 0; i < target->nr_tids; i++)
		add_thread(target->tids[i], whole);
	for (size_t i = 0; !target->nr_tids && i < target->nr_pids; i++)
		add_process(target->pids[i], whole);
}

static int add_cpus(const struct whole *whole)
{
	struct cpu_list cpus = whole->target.cpus;

	if (!cpus.count && cpus_online(&cpus))
		return EXIT_FAILURE;
	for (size_t i = 0; i < cpus.count; i++) {
		struct counters *slice = add_slice(whole);

		slice->cpu = cpus.cpus[i];
		slice->target.cpus = (struct cpu_list){ &cpus.cpus[i], 1 };
	}
	return 0;
}

static int divide(struct whole *whole, const struct slicing *slicing)
{
	size_t before = whole->slices->count;
	int status = 0;

	if (slicing->by_cpu)
		status = add_cpus(whole);
	else if (slicing->by_thread)
		add_threads(whole);
	else
		add_slice(whole);
	whole->slices->per_cgroup = whole->slices->count - before;
	return status ?: whole->slices->per_cgroup ? 0 : fail("the threads to count have all exited");
}

/* As in perf, an empty name is the whole machine. */
static int divide_by_cgroup(struct whole *whole, const struct slicing *slicing, const struct spec_list *events)
{
	size_t count = 0, capacity = 0, end;
	char *rest = xstrdup(slicing->cgroups), *name, **names = NULL;
	bool paired;
	int status = 0;

	while ((name = strsep(&rest, ",")))
		*ARRAY_PUSH(names, count, capacity) = name;
	paired = !slicing->each_cgroup && count > 1;
	if (paired && count != events->count)
		status = fail_usage("-G has %zu cgroups for %zu events; give one for each, or use --for-each-cgroup",
				    count, events->count);
	for (size_t i = 0; !status && i < count; i = end) {
		for (end = i + 1; paired && end < count && !strcmp(names[end], names[i]);)
			end++;
		if (paired && events->specs[i].follower)
			status = fail_usage("the events of a group must have one cgroup");
		if (paired)
			*whole = (struct whole){ whole->slices, whole->target, events->specs + i, end - i };
		whole->target.cgroup = *names[i] ? names[i] : NULL;
		status = status ?: divide(whole, slicing);
	}
	free(names);
	return status;
}

int slices_init(struct slices *slices, const struct slicing *slicing,
		const struct target *target, struct spec_list *events)
{
	struct whole whole = { slices, *target, events->specs, events->count };

	*slices = (struct slices){};
	return slicing->cgroups ? divide_by_cgroup(&whole, slicing, events) : divide(&whole, slicing);
}

int slices_open(struct slices *slices, struct backend *backend, pid_t child, bool starts_on_exec)
{
	for_each_slice(slice, slices)
		if (counters_open(slice, backend, child, starts_on_exec))
			return EXIT_FAILURE;
	return 0;
}

void slices_close(struct slices *slices)
{
	for_each_slice(slice, slices)
		counters_close(slice);
}

int slices_switch(struct slices *slices, bool on)
{
	for_each_slice(slice, slices)
		if (session_switch(slice->session, on))
			return EXIT_FAILURE;
	return 0;
}

int slices_read(struct slices *slices)
{
	for_each_slice(slice, slices)
		if (counters_read(slice))
			return EXIT_FAILURE;
	return 0;
}

void slices_forget(struct slices *slices)
{
	for_each_slice(slice, slices)
		counters_forget(slice);
}

uint64_t slices_start_clock(struct slices *slices)
{
	uint64_t now = now_ns();

	for_each_slice(slice, slices)
		slice->read_at = now;
	return now;
}
