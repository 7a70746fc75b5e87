// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "capture/tracked_pids.h"
#include "perfdata/writer.h"
#include "process/proc.h"
#include "util/alloc.h"

/* The kernel's bound on pids. */
#define PID_LIMIT	(4 << 20)
/* A program that keeps forking must not keep us looking. */
#define MAX_ROUNDS	3

struct adoption {
	struct followed *followed;
	bool again;
};

void followed_init(struct followed *followed, const struct target *target)
{
	followed->bits = target->whole_cpus ? NULL : xcalloc(PID_LIMIT / CHAR_BIT, 1);
	for (size_t i = 0; i < target->nr_pids; i++)
		followed_add(followed, target->pids[i]);
	if (target_is_command(target))
		followed_add(followed, target->child.pid);
}

void followed_add(struct followed *followed, __u32 pid)
{
	if (followed->bits && pid && pid < PID_LIMIT)
		followed->bits[pid / CHAR_BIT] |= 1 << pid % CHAR_BIT;
}

bool followed_has(const struct followed *followed, __u32 pid)
{
	return !followed->bits ||
	       (pid < PID_LIMIT && followed->bits[pid / CHAR_BIT] & 1 << pid % CHAR_BIT);
}

static void add_sampled(struct followed *followed, struct pmutap_ring *ring, size_t pid_offset)
{
	const struct perf_event_header *record;
	struct iovec span[2];
	ssize_t size = pmutap_ring_peek(ring, span);

	for (ssize_t at = 0; at < size; at += record->size ?: size) {
		record = span_at(span, at);
		if (record->type == PERF_RECORD_SAMPLE)
			followed_add(followed, *(const __u32 *)span_at(span, at + pid_offset));
	}
}

static void adopt(pid_t pid, void *context)
{
	struct adoption *adoption = context;

	if (followed_has(adoption->followed, pid) ||
	    !followed_has(adoption->followed, proc_parent_of(pid)))
		return;
	followed_add(adoption->followed, pid);
	adoption->again = true;
}

/* An orphan has no parent to tell by, but it may have samples, if we may @peek at those. */
void followed_recover(struct followed *followed, const struct sampler *sampler, bool peek)
{
	__u64 before = sampler->events->attr.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP);
	size_t pid_offset = sizeof(struct perf_event_header) +
			    __builtin_popcountll(before) * sizeof(__u64);
	struct adoption adoption = { followed, .again = true };
	struct pmutap_ring *ring;

	if (!followed->bits)
		return;
	for (size_t i = 0; peek && (ring = pmutap_session_ring(sampler->samples, i)); i++)
		add_sampled(followed, ring, pid_offset);
	/* Once pids have wrapped, a child can come before its parent. */
	for (int round = 0; adoption.again && round < MAX_ROUNDS; round++) {
		adoption.again = false;
		proc_for_each("/proc", adopt, &adoption);
	}
}
