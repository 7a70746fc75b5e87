/* SPDX-License-Identifier: GPL-2.0-only */
/* What a test program includes: the kselftest harness and all the helpers. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <fcntl.h>
#include <kselftest_harness.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "child.h"
#include "load.h"
#include "module.h"
#include "sampler.h"
#include "system.h"

/* Skip the test, naming what the machine lacks, unless a condition holds. */
#define REQUIRE(condition, capability)						\
	do {									\
		if (!(condition) && _metadata->exit_code != KSFT_FAIL)		\
			SKIP(_exit(KSFT_SKIP), "needs %s", capability);		\
	} while (0)

#define REQUIRE_MODULE()	REQUIRE(default_backend() == ON_MODULE, "the module")
#define REQUIRE_PMU()		REQUIRE(has_pmu(), "a PMU")
#define REQUIRE_CPUS(n)		REQUIRE(nr_cpus() >= (n), #n " CPUs")
#define REQUIRE_EXACT_TIME()	REQUIRE(time_is_exact(), "a guest run with --icount")

static pid_t harness_pid;

/*
 * What a case leaves to the kernel's workers, such as taking down hooks, would
 * take its time out of the next one.  Under --icount a sleep costs nothing.
 */
static void settle_between_cases(void)
{
	if (getpid() == harness_pid && !strcmp(getenv("PMUTAP_ICOUNT") ?: "", "1"))
		sleep_ns(300 * MSEC);
}

static void __attribute__((constructor)) prepare_harness(void)
{
	harness_pid = getpid();
	pthread_atfork(settle_between_cases, NULL, NULL);
}

static inline bool is_within(double seen, double low, double high, const char *what)
{
	if (seen >= low && seen <= high)
		return true;
	fprintf(TH_LOG_STREAM, "# %s is %.10g, outside %.10g to %.10g\n", what, seen, low, high);
	return false;
}

static inline bool is_near(double seen, double expected, double percent, const char *what)
{
	double margin = expected * percent / 100;

	return is_within(seen, expected - margin, expected + margin, what);
}

#define EXPECT_WITHIN(seen, low, high)	EXPECT_TRUE(is_within(seen, low, high, #seen))
#define EXPECT_NEAR(seen, expected, percent) \
	EXPECT_TRUE(is_near(seen, expected, percent, #seen))

#endif /* SELFTESTS_HARNESS_H */
