// SPDX-License-Identifier: GPL-2.0-only
/* CPUs that go and come, and suspends that stop short of the firmware. */
#include <unistd.h>

#include "torture.h"

static void unplug(__u64 *seed)
{
	int cpu = 1 + pick(seed, arena->nr_cpus - 1);

	must(set_cpu_online(cpu, false));
	sleep_ns(pick(seed, 50) * MSEC);
	must(set_cpu_online(cpu, true));
	arena->deeds[UNPLUGS]++;
}

/* It stops short of the devices, since the guest's shared folders do not survive that. */
static void suspend_briefly(void)
{
	write_text("/sys/module/suspend/parameters/pm_test_delay", "0");
	must(write_text("/sys/power/pm_test", "freezer"));
	/* A task may veto it, but the module's notifier has run by then. */
	write_text("/sys/power/state", "mem");
	must(write_text("/sys/power/pm_test", "none"));
	arena->deeds[SUSPENDS]++;
}

void run_power(__u64 seed)
{
	for (unsigned int round = 0; !arena->stop; round++) {
		__u64 began = now_ns();

		if (round % 8 == 1)
			suspend_briefly();
		else
			unplug(&seed);
		/* Both hold up all else, and take seconds on a debug kernel. */
		rest_after(began, 5, pick(&seed, 400) * MSEC);
	}
}
