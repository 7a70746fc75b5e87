// SPDX-License-Identifier: GPL-2.0-only
/* Hypervisors offer counters that never count, or never interrupt, so try one first. */
#include <linux/delay.h>
#include <linux/smp.h>

#include "cpu/command.h"
#include "source/x86/counters.h"
#include "source/x86/events.h"
#include "source/x86/proof.h"

#define PERIOD		100000
/* Steps, not a deadline: time that a hypervisor takes from this CPU must not count. */
#define STEP_US		10
#define MAX_STEPS	5000

struct trial {
	struct pmutap_config config;
	struct pmutap_meter meter;
	int err;
	bool interrupted;
};

static void on_skip(struct pmutap_meter *meter, enum pmutap_outcome cause)
{
	meter->left = PERIOD;
}

static void on_expire(struct pmutap_meter *meter, struct pt_regs *regs, u64 now)
{
	WRITE_ONCE(container_of(meter, struct trial, meter)->interrupted, true);
	meter->left = S32_MAX;
}

static void start_trial(void *arg)
{
	struct trial *trial = arg;

	trial->config.code = this_cpu_ptr(&pmutap_x86_pmus)->events[PERF_COUNT_HW_CPU_CYCLES] |
			     ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_USR;
	trial->err = pmutap_x86_start(&trial->meter, 0);
}

static void stop_trial(void *arg)
{
	struct trial *trial = arg;

	if (!trial->err)
		pmutap_x86_stop(&trial->meter, 0);
}

/* Spins, because a sleeping CPU counts no cycles. */
static int run_trial(void *arg)
{
	struct trial *trial = arg;
	unsigned int step;

	pmutap_command_run(start_trial, trial);
	for (step = 0; step < MAX_STEPS && !READ_ONCE(trial->interrupted); step++)
		udelay(STEP_US);
	pmutap_command_run(stop_trial, trial);
	return 0;
}

const char *pmutap_x86_prove(unsigned int cpu)
{
	struct trial trial = {
		.config = { .aux = PMUTAP_X86_COUNTERS, .sampling = true },
		.meter = {
			.left = PERIOD,
			.expire = on_expire,
			.skip = on_skip,
			.config = &trial.config,
		},
	};

	smp_call_on_cpu(cpu, run_trial, &trial, false);
	if (trial.interrupted)
		return NULL;
	if (trial.meter.count < PERIOD)
		return "this machine's performance counters do not count, as happens in virtual machines; use nmi-clock or cpu-clock";
	return "this machine's performance counters never interrupt, as happens in virtual machines; use nmi-clock or cpu-clock";
}
