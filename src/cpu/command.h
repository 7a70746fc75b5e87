/* SPDX-License-Identifier: GPL-2.0-only */
/* Running a function on a given CPU, as that CPU's owner (see owner.h). */
#ifndef PMUTAP_CPU_COMMAND_H
#define PMUTAP_CPU_COMMAND_H

#include <linux/completion.h>
#include <linux/list.h>
#include <linux/percpu.h>

struct pmutap_info;

/* It runs with interrupts off, and may neither sleep nor wake a task. */
typedef void pmutap_command_fn(void *arg);

struct pmutap_command {
	struct list_head node;		/* the queue's lock */
	pmutap_command_fn *run;
	void *arg;
	unsigned int cpu;
	struct completion done;
};

/*
 * Submitting and waiting may sleep.  The caller holds cpus_read_lock() and names an
 * online CPU, since the thread of an offline one is parked and would never answer.  To
 * reach many CPUs, submit to all of them before waiting for any.
 */
void pmutap_command_submit(struct pmutap_command *cmd, unsigned int cpu,
			   pmutap_command_fn *run, void *arg);
void pmutap_command_wait(struct pmutap_command *cmd);

/* Submits and waits.  If @cpu is offline, the command runs on the caller's CPU instead. */
void pmutap_command_call(unsigned int cpu, pmutap_command_fn *run, void *arg);

/* Submits to every online CPU, and waits for all. */
void pmutap_command_call_all(pmutap_command_fn *run, void *arg);

/* Runs a command on this CPU, at once.  Not for an NMI, or a caller that owns the CPU already. */
void pmutap_command_run(pmutap_command_fn *run, void *arg);

DECLARE_PER_CPU(u64, pmutap_local_commands);

/* Counts, for PMUTAP_IOC_INFO, a call that needed no other CPU.  Interrupts are off. */
static inline void pmutap_command_count_local(void)
{
	__this_cpu_inc(pmutap_local_commands);
}

void pmutap_command_info(struct pmutap_info *info);

int pmutap_command_init(void);
void pmutap_command_exit(void);

#endif /* PMUTAP_CPU_COMMAND_H */
