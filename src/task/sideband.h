/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sideband records tell a reader what it needs to make sense of samples: forks, exits,
 * names, mappings and so on.  These functions send each to the events that ask for it,
 * among those on this CPU and on the current task.
 */
#ifndef PMUTAP_TASK_SIDEBAND_H
#define PMUTAP_TASK_SIDEBAND_H

#include "event/event.h"

struct bpf_prog;
struct vm_area_struct;

/* Whether an event gets FORK and EXIT records. */
static inline bool pmutap_wants_task_records(const struct pmutap_attr *attr)
{
	return attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data;
}

/* Whether it gets KSYMBOL records.  They hold kernel addresses, so they need privilege. */
static inline bool pmutap_wants_ksymbols(const struct pmutap_event *event)
{
	return IS_ENABLED(CONFIG_BPF_JIT) && event->attr.ksymbol && !event->restricted;
}

/* The next four are for the CPU's owner. */
void pmutap_sideband_fork(struct task_struct *child);
/* With @own_only the task lives on, and only its own events are told that it has gone. */
void pmutap_sideband_task_exit(bool own_only);
void pmutap_sideband_comm(struct task_struct *task, const char *comm, bool exec);
/* @task leaves or enters, as @misc says, and @other does the opposite. */
void pmutap_sideband_switch(u16 misc, struct task_struct *task, struct task_struct *other);

/* The "mapping", "cgroup_made" and "program" hooks. */
void pmutap_sideband_mapping(struct vm_area_struct *vma);
void pmutap_sideband_cgroup(struct cgroup *cgroup, const char *path);
void pmutap_sideband_program(const struct bpf_prog *prog, bool unloaded);

int pmutap_sideband_init(void);
void pmutap_sideband_exit(void);

#endif /* PMUTAP_TASK_SIDEBAND_H */
