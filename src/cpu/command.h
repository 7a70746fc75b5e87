/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CPU_COMMAND_H
#define PMUTAP_CPU_COMMAND_H

#include <linux/completion.h>
#include <linux/list.h>

struct pmutap_info;

/* Runs as the owner of its CPU (see owner.h), so it neither sleeps nor wakes. */
typedef void pmutap_command_fn(void *arg);

struct pmutap_command {
	struct list_head node;		/* the queue's lock */
	pmutap_command_fn *run;
	void *arg;
	unsigned int cpu;
	struct completion done;
};

/*
 * The caller may sleep, holds cpus_read_lock() and names an online CPU: a
 * parked thread would never answer.  To reach many CPUs, submit to all of
 * them before waiting for any.
 */
void pmutap_command_submit(struct pmutap_command *cmd, unsigned int cpu,
			   pmutap_command_fn *run, void *arg);
void pmutap_command_wait(struct pmutap_command *cmd);

/* Likewise, and waits.  The command of an offline CPU runs on the caller's. */
void pmutap_command_call(unsigned int cpu, pmutap_command_fn *run, void *arg);

/* Likewise, for every online CPU. */
void pmutap_command_call_all(pmutap_command_fn *run, void *arg);

/* Runs a command on this CPU, at once.  Any context but an owner's or an NMI. */
void pmutap_command_run(pmutap_command_fn *run, void *arg);

/* For a caller that found itself on the right CPU, and needed no command. */
void pmutap_command_count_local(void);

void pmutap_command_info(struct pmutap_info *info);

int pmutap_command_init(void);
void pmutap_command_exit(void);

#endif /* PMUTAP_CPU_COMMAND_H */
