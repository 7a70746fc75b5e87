/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc says about tasks. */
#ifndef PMUTAP_PROCESS_PROC_H
#define PMUTAP_PROCESS_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROC_MISMATCH \
	"/proc is not that of this pid namespace; mount one, as `unshare --mount-proc` does"

/* Whether the pids in /proc are those that we, and our events, see. */
bool proc_is_ours(void);
/* The rest of the line for @key in the task's status file, to be freed; or NULL. */
char *proc_status(pid_t task, const char *key);
/* In seconds since 1970, or zero. */
time_t proc_start_date(pid_t pid);
/* The process that @task belongs to, or -1. */
pid_t proc_process_of(pid_t task);
/* The parent process of @task, or -1. */
pid_t proc_parent_of(pid_t task);
/* Call @fn for each numbered entry of a directory such as /proc/1/task. */
void proc_for_each(const char *path, void (*fn)(pid_t id, void *context), void *context);

/* A line of a maps file. */
struct proc_mapping {
	unsigned long long start, end, offset, inode;
	unsigned int major, minor;
	char mode[5];
	const char *name;
};

typedef void mapping_fn(const struct proc_mapping *mapping, void *context);

/* Call @fn for each mapping of thread @tid.  Returns their number, or a negative errno. */
int proc_read_mappings(pid_t pid, pid_t tid, mapping_fn *fn, void *context);
/* The CPU time of a process in nanoseconds, or zero. */
uint64_t proc_cpu_time(pid_t pid);
/* A size in the status file of @pid, such as VmRSS, in bytes; or zero. */
uint64_t proc_memory(pid_t pid, const char *key);
/* How many bytes of ours count against RLIMIT_DATA. */
uint64_t proc_own_data_size(void);

#endif
