// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/option.h"
#include "commands/target_options.h"
#include "process/proc.h"
#include "util/alloc.h"

const struct option target_options[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "pid", required_argument, NULL, 'p' },
	{}
};

static void add_processes(struct target *target, const char *list)
{
	char *copy = xstrdup(list), *rest = copy, *item;

	while ((item = strsep(&rest, ","))) {
		pid_t pid = option_number("-p", item, 1, INT_MAX);

		if (!proc_is_ours())
			die(PROC_MISMATCH);
		pid = proc_process_of(pid);
		if (pid < 0)
			die("there is no process %s", item);
		*ARRAY_PUSH(target->pids, target->nr_pids, target->pids_capacity) = pid;
	}
	free(copy);
}

static void choose_cpus(struct target *target, const char *list)
{
	struct cpu_list possible;

	exit_if_failed(cpus_possible(&possible));
	free(target->cpus.cpus);
	target->cpus = option_cpus("-C", list);
	for (size_t i = 0; i < target->cpus.count; i++)
		if (!cpu_list_has(&possible, target->cpus.cpus[i]))
			die_usage("this machine has no CPU %d; its last is %d",
				  target->cpus.cpus[i], possible.cpus[possible.count - 1]);
	free(possible.cpus);
}

bool target_option(struct target *target, int option, const char *arg)
{
	if (option == 'a')
		target->whole_cpus = true;
	else if (option == 'C')
		choose_cpus(target, arg);
	else if (option == 'p')
		add_processes(target, arg);
	else
		return false;
	return true;
}

void target_finish(struct target *target, char **command)
{
	if (target->whole_cpus && target->nr_pids)
		die_usage("-a is the whole machine and -p some processes; give one of them");
	target->command = *command ? command : NULL;
	if (!target->nr_pids && (target->cpus.count || !target->command))
		target->whole_cpus = true;
}
