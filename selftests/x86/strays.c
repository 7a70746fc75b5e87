// SPDX-License-Identifier: GPL-2.0-only
/* Other people's unknown NMIs: the kernel's own trace says what each handler made of them. */
// guests: icount+smp arch=x86_64 kernel=6.1,6.12
// arch: x86_64
#include <fcntl.h>
#include <sys/mount.h>

#include "nmi_clock.h"

#define TRACING		"/sys/kernel/tracing/"
#define TRACE_HANDLERS	TRACING "events/nmi/nmi_handler/enable"
#define CREDIT_LIFE	(2 * MSEC)

struct verdicts {
	int seen;
	int absorbed;
};

static struct verdicts send_strays(const char *how_many)
{
	struct verdicts verdicts = {};
	char line[256];
	FILE *trace;

	must(write_text(TRACE_HANDLERS, "1"));
	must(write_text("/sys/module/stray_nmi/parameters/send", how_many));
	must(write_text(TRACE_HANDLERS, "0"));

	/* This file gives each line only once. */
	trace = fdopen(must(open(TRACING "trace_pipe", O_RDONLY | O_NONBLOCK)), "r");
	while (fgets(line, sizeof(line), trace)) {
		if (strstr(line, "on_local_nmi")) {
			verdicts.seen++;
			verdicts.absorbed += !!strstr(line, "handled: 1");
		}
	}
	fclose(trace);
	return verdicts;
}

static void earn_credit(struct sampler *sampler, int periods)
{
	event_enable(sampler->fd);
	give_way();
	spin(periods * PERIOD);
	event_disable(sampler->fd);
}

FIXTURE(strays) {
	struct sampler sampler;
};

FIXTURE_SETUP(strays)
{
	REQUIRE_CPUS(2);
	ASSERT_EQ(0, shell("modprobe stray_nmi"));
	if (access(TRACE_HANDLERS, F_OK))
		must(mount("tracefs", TRACING, "tracefs", 0, NULL));
	prepare_for_nmis();
}

FIXTURE_TEARDOWN_PARENT(strays)
{
	shell("rmmod stray_nmi");
}

TEST_F(strays, are_absorbed_only_briefly_and_few)
{
	struct verdicts verdicts;

	start_with(&self->sampler, clock_attr(PERIOD), 0, -1, nmi_clock_options);
	event_disable(self->sampler.fd);
	sleep_ns(2 * CREDIT_LIFE);
	verdicts = send_strays("1");
	EXPECT_EQ(1, verdicts.seen);
	EXPECT_EQ(0, verdicts.absorbed);

	earn_credit(&self->sampler, 20);
	verdicts = send_strays("12");
	EXPECT_EQ(12, verdicts.seen);
	EXPECT_LE(verdicts.absorbed, 8);

	/* One more sample does not renew the credits of the earlier ones. */
	earn_credit(&self->sampler, 20);
	sleep_ns(2 * CREDIT_LIFE);
	earn_credit(&self->sampler, 2);
	EXPECT_LE(send_strays("12").absorbed, 3);

	earn_credit(&self->sampler, 20);
	sleep_ns(2 * CREDIT_LIFE);
	EXPECT_EQ(0, send_strays("1").absorbed);

	sampler_close(&self->sampler);
	sleep_ns(SEC);
	EXPECT_EQ(0, send_strays("1").seen);
}

TEST_HARNESS_MAIN
