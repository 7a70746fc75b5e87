// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hash.h>

#include "compat/sched.h"
#include "wait/wait.h"

void pmutap_wait_guess(struct pmutap_wait *wait, struct task_struct *task)
{
	u64 now = ktime_get_mono_fast_ns();
	unsigned int state = pmutap_task_state(task);

	pmutap_wait_begin(wait, now, state == TASK_RUNNING || state == TASK_NEW);
	wait->guessed = state != TASK_NEW;
	/* A random phase, so that rounding to whole periods favours nothing. */
	wait->blocked = (now ^ (unsigned long)wait) * GOLDEN_RATIO_64 >> 16;
	wait->runnable = wait->blocked * GOLDEN_RATIO_64 >> 16;
}
