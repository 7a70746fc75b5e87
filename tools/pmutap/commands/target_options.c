// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "commands/die.h"
#include "commands/option.h"
#include "commands/target_options.h"
#include "process/proc.h"
#include "util/alloc.h"
#include "util/dict.h"

const struct option target_options[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "uid", required_argument, NULL, 'u' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "no-inherit", no_argument, NULL, 'i' },
	{}
};

static void add_tasks(struct target *target, const char *list, bool threads)
{
	char *copy = xstrdup(list), *rest = copy, *item;

	if (target->nr_pids && threads != !!target->nr_tids)
		die_usage("-p is whole processes and -t single threads; give one of them");
	target->no_inherit |= threads;
	while ((item = strsep(&rest, ","))) {
		pid_t task = option_number(threads ? "-t" : "-p", item, 1, INT_MAX), pid;

		if (!proc_is_ours())
			die(PROC_MISMATCH);
		pid = proc_process_of(task);
		if (pid < 0)
			die("there is no %s %s", threads ? "thread" : "process", item);
		target_add_process(target, pid);
		if (threads)
			*ARRAY_PUSH(target->tids, target->nr_tids, target->tids_capacity) = task;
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

static void choose_user(struct target *target, const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (!user && name[strspn(name, "0123456789")])
		die_usage("there is no user '%s'; give a name or a number", name);
	if (!proc_is_ours())
		die(PROC_MISMATCH);
	target->user = name;
	target->uid = user ? user->pw_uid : option_number("-u", name, 0, UINT32_MAX - 1);
}

/* As in perf, the list has a name for each event. */
static void choose_cgroup(struct target *target, const char *list)
{
	char *copy = xstrdup(list), *rest = copy, *name;

	while ((name = strsep(&rest, ","))) {
		if (!*name || (target->cgroup && strcmp(name, target->cgroup)))
			die_usage("-G wants one cgroup here; to tell several apart, record their parent with --all-cgroups");
		target->cgroup = intern(name);
	}
	free(copy);
}

bool target_option(struct target *target, int option, const char *arg)
{
	if (option == 'a')
		target->whole_cpus = true;
	else if (option == 'C')
		choose_cpus(target, arg);
	else if (option == 'p' || option == 't')
		add_tasks(target, arg, option == 't');
	else if (option == 'u')
		choose_user(target, arg);
	else if (option == 'G')
		choose_cgroup(target, arg);
	else if (option == 'i')
		target->no_inherit = true;
	else
		return false;
	return true;
}

void target_finish(struct target *target, char **command)
{
	if (target->whole_cpus && target->nr_pids)
		die_usage("-a is the whole machine and -p some processes; give one of them");
	if (!!target->nr_pids + !!target->user + !!target->cgroup > 1)
		die_usage("-p or -t, -u and -G each choose the tasks; give one of them");
	if (target->whole_cpus && target->user)
		die_usage("-a is the whole machine and -u one user's processes; give one of them");
	target->command = *command ? command : NULL;
	if (!target->nr_pids && !target->user && (target->cpus.count || target->cgroup || !target->command))
		target->whole_cpus = true;
}
