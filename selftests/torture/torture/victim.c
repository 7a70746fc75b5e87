// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that do, while observed, all that the module's hooks have to follow. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "load.h"
#include "torture.h"

#define WORK	200000

/* The CPU may be offline. */
static void migrate(__u64 *seed)
{
	cpu_set_t set;

	/*
	 * A task that asks for a CPU as it goes down is left outside its mask, and
	 * on PREEMPT_RT the scheduler then warns in affine_move_task().
	 */
	if (arena->real_time)
		return;

	CPU_ZERO(&set);
	CPU_SET(pick(seed, arena->nr_cpus), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void map_code(void)
{
	void *code = mmap(NULL, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	munmap(code, page_size());
}

static void live(void *arg)
{
	__u64 *seed = arg;

	for (int steps = 5 + pick(seed, 40); steps && !arena->stop; steps--) {
		__u64 began = now_ns();

		switch (pick(seed, 7)) {
		case 0:
			run_in_child(body_spin, INSTRUCTIONS(WORK));
			break;
		case 1:
			run_in_thread(body_spin, INSTRUCTIONS(WORK));
			break;
		case 2:
			migrate(seed);
			break;
		case 3:
			map_code();
			prctl(PR_SET_NAME, "victim");
			break;
		case 4:
			sleep_ns(pick(seed, 10) * MSEC);
			break;
		default:
			spin_deep(pick(seed, 200), 5 * WORK);
		}
		/* Every CPU of the guest runs on one of the host's, which the clients need too. */
		if (one_in(seed, 2))
			rest_after(began, 4, 0);
	}
	if (one_in(seed, 4))
		run_in_thread(body_exec_spin, INSTRUCTIONS(WORK));
	if (one_in(seed, 4))
		exec_spin(THIS_PROGRAM, WORK);
}

void run_victims(__u64 seed)
{
	struct child victims[NR_VICTIMS] = {};

	become_user(PLAIN_UID);
	while (!arena->stop) {
		for (int i = 0; i < NR_VICTIMS; i++) {
			if (victims[i].pid && !waitpid(victims[i].pid, NULL, WNOHANG)) {
				if (one_in(&seed, 100))
					kill(victims[i].pid, SIGKILL);
				continue;
			}
			if (victims[i].pid)
				gate_destroy(&victims[i].start);
			random_next(&seed);
			child_fork(&victims[i], live, &seed);
			child_release(&victims[i]);
			arena->victims[i] = victims[i].pid;
			arena->deeds[BIRTHS]++;
		}
		sleep_ns(longer_if_debug(20 * MSEC, 8));
	}
	for (int i = 0; i < NR_VICTIMS; i++)
		if (victims[i].pid)
			child_kill(&victims[i]);
}
