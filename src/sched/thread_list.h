/* SPDX-License-Identifier: GPL-2.0-only */
/* A snapshot of the threads of a process, for a caller that has to sleep between them. */
#ifndef PMUTAP_SCHED_THREAD_LIST_H
#define PMUTAP_SCHED_THREAD_LIST_H

struct task_struct;

/*
 * Returns references to the living threads of @process, or of the whole machine if that is
 * NULL, in an array that ends with NULL.  Returns NULL if memory is short.  Both may sleep.
 */
struct task_struct **pmutap_threads_collect(struct task_struct *process);
void pmutap_threads_release(struct task_struct **list);

#endif /* PMUTAP_SCHED_THREAD_LIST_H */
