/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the events on this CPU, and those on the current task, what that task
 * does.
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

/* And KSYMBOL records, which hold kernel addresses. */
static inline bool pmutap_wants_ksymbols(const struct pmutap_event *event)
{
	return IS_ENABLED(CONFIG_BPF_JIT) && event->attr.ksymbol && !event->restricted;
}

/* For the CPU's owner. */
void pmutap_sideband_fork(struct task_struct *child);
/* With @own_only the task lives on, and only its own events are told that it has gone. */
void pmutap_sideband_task_exit(bool own_only);
void pmutap_sideband_comm(struct task_struct *task, const char *comm, bool exec);
/* @task leaves or enters, as @misc says, and @other does the opposite. */
void pmutap_sideband_switch(u16 misc, struct task_struct *task, struct task_struct *other);

/* The hooks of the same names. */
void pmutap_sideband_mapping(struct vm_area_struct *vma);
void pmutap_sideband_cgroup(struct cgroup *cgroup, const char *path);
void pmutap_sideband_program(const struct bpf_prog *prog, bool unloaded);

int pmutap_sideband_init(void);
void pmutap_sideband_exit(void);

#endif /* PMUTAP_TASK_SIDEBAND_H */
