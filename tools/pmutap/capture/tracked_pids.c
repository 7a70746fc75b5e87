// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "capture/tracked_pids.h"
#include "perfdata/span.h"
#include "process/proc.h"
#include "util/alloc.h"

/* The kernel's bound on pids. */
#define PID_LIMIT	(4 << 20)
/* A program that keeps forking must not keep us looking. */
#define MAX_SCANS	3

struct adoption {
	struct tracked_pids *tracked;
	bool again;
};

void tracked_pids_init(struct tracked_pids *tracked, const struct target *target)
{
	tracked->bits = target->whole_cpus ? NULL : xcalloc(PID_LIMIT / CHAR_BIT, 1);
	for (size_t i = 0; i < target->nr_pids; i++)
		tracked_pids_add(tracked, target->pids[i]);
	if (target_is_command(target))
		tracked_pids_add(tracked, target->child.pid);
}

void tracked_pids_add(struct tracked_pids *tracked, __u32 pid)
{
	if (tracked->bits && pid && pid < PID_LIMIT)
		tracked->bits[pid / CHAR_BIT] |= 1 << pid % CHAR_BIT;
}

bool tracked_pids_has(const struct tracked_pids *tracked, __u32 pid)
{
	return !tracked->bits ||
	       (pid < PID_LIMIT && tracked->bits[pid / CHAR_BIT] & 1 << pid % CHAR_BIT);
}

static void add_sampled(struct tracked_pids *tracked, struct pmutap_ring *ring, size_t pid_offset)
{
	const struct perf_event_header *record;
	struct iovec span[2];
	ssize_t size = pmutap_ring_peek(ring, span);

	for (ssize_t at = 0; at < size; at += record->size ?: size) {
		record = span_at(span, at);
		if (record->type == PERF_RECORD_SAMPLE)
			tracked_pids_add(tracked, *(const __u32 *)span_at(span, at + pid_offset));
	}
}

static void adopt(pid_t pid, void *context)
{
	struct adoption *adoption = context;

	if (tracked_pids_has(adoption->tracked, pid) ||
	    !tracked_pids_has(adoption->tracked, proc_parent_of(pid)))
		return;
	tracked_pids_add(adoption->tracked, pid);
	adoption->again = true;
}

/* An orphan has no parent to tell by, but it may have samples, if we may @peek at those. */
void tracked_pids_recover(struct tracked_pids *tracked, const struct sampler *sampler, bool peek)
{
	size_t pid_offset = sample_pid_offset(&sampler->events->attr);
	struct adoption adoption = { tracked, .again = true };
	struct pmutap_ring *ring;

	if (!tracked->bits)
		return;
	for (size_t i = 0; peek && (ring = pmutap_session_ring(sampler->samples, i)); i++)
		add_sampled(tracked, ring, pid_offset);
	/* Once pids have wrapped, a child can come before its parent. */
	for (int scan = 0; adoption.again && scan < MAX_SCANS; scan++) {
		adoption.again = false;
		proc_for_each("/proc", adopt, &adoption);
	}
}
