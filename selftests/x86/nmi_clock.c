// SPDX-License-Identifier: GPL-2.0-only
// guests: icount+smp arch=x86_64 kernel=5.10,6.1,6.12,latest
// arch: x86_64
#include <sys/ioctl.h>

#include "nmi_clock.h"

FIXTURE(nmi_clock) {
	struct sampler sampler;
};

FIXTURE_SETUP(nmi_clock)
{
	REQUIRE_CPUS(2);
	prepare_for_nmis();
}

FIXTURE_TEARDOWN_PARENT(nmi_clock)
{
	set_cpu_online(1, true);
}

static void start(struct sampler *sampler, __u64 period, pid_t pid, int cpu)
{
	start_with(sampler, clock_attr(period), pid, cpu, (struct pmutap_options) {});
}

TEST_F(nmi_clock, covers_every_cpu)
{
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		__u64 nmis = interrupts_taken("NMI", cpu), spinning = 0;

		pin_to_cpu(cpu);
		start(&self->sampler, PERIOD, -1, cpu);
		spin_politely(RUN);
		event_disable(self->sampler.fd);
		for_each_sample(&self->sampler, sample)
			spinning += sample_in_user(&sample) && sample.tid == gettid();

		EXPECT_TRUE(kept_its_rate(&self->sampler, PERIOD));
		EXPECT_NEAR(spinning, self->sampler.samples, 10);
		EXPECT_NEAR(interrupts_taken("NMI", cpu) - nmis, self->sampler.samples, 5);
		sampler_close(&self->sampler);
	}
}

/* Polls at random would be three for each. */
TEST_F(nmi_clock, a_steady_task_costs_its_pacer_one_interrupt_a_sample)
{
	__u64 interrupts;

	pin_to_cpu(1);
	start(&self->sampler, PERIOD, 0, -1);
	interrupts = interrupts_taken("LOC", 0);
	spin_politely(RUN);
	interrupts = interrupts_taken("LOC", 0) - interrupts;
	EXPECT_TRUE(kept_its_rate(&self->sampler, PERIOD));
	EXPECT_WITHIN((double)interrupts / self->sampler.samples, 0.9, 1.5);
}

TEST_F(nmi_clock, sees_interrupts_off_code)
{
	struct perf_event_attr attr = clock_attr(PERIOD);
	struct irqs_off_tally tally;

	ASSERT_EQ(0, shell("modprobe irqs_off"));
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	start_with(&self->sampler, attr, 0, -1, (struct pmutap_options) {});
	run_irqs_off(1000 * PERIOD / MSEC);
	tally = tally_irqs_off(&self->sampler);
	TH_LOG("off %.1f%%, on %.1f%%, unlock %.1f%%", tally.off, tally.on, tally.unlock);
	EXPECT_WITHIN(tally.off, 27, 33);
	EXPECT_WITHIN(tally.on, 67, 73);
	EXPECT_WITHIN(tally.unlock, 0, 1);
	EXPECT_WITHIN(tally.unwound, 98, 100);
	EXPECT_TRUE(kept_its_rate(&self->sampler, PERIOD));
}

/* The load really is hidden from a timer. */
TEST_F(nmi_clock, perf_blames_the_unlock)
{
	struct perf_event_attr attr = clock_attr(MSEC);
	struct irqs_off_tally tally;

	ASSERT_EQ(0, shell("modprobe irqs_off"));
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_attach(&self->sampler, &attr, must(event_open_on(ON_PERF, &attr, 0, -1, -1, 0)),
		       RING_PAGES);
	event_enable(self->sampler.fd);
	run_irqs_off(100);
	tally = tally_irqs_off(&self->sampler);
	TH_LOG("off %.1f%%, on %.1f%%, unlock %.1f%%", tally.off, tally.on, tally.unlock);
	EXPECT_WITHIN(tally.off, 0, 0);
	EXPECT_WITHIN(tally.unlock, 15, 45);
}

TEST_F(nmi_clock, walks_user_stacks)
{
	struct perf_event_attr attr = clock_attr(PERIOD);
	__u64 whole = 0;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	start_with(&self->sampler, attr, 0, -1, (struct pmutap_options) {});
	spin_deep(8, RUN);
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample) {
		struct frames user = sample_frames(&sample, PERF_CONTEXT_USER);
		unsigned int deep = 0;

		for (__u64 i = 0; i < user.nr; i++)
			deep += IN_CODE(spin_deep, user.ip[i]);
		whole += deep == 8;
	}
	EXPECT_NEAR(whole, self->sampler.samples, 3);
	EXPECT_NEAR(event_stats(self->sampler.fd).hits_user, self->sampler.samples, 5);
}

TEST_F(nmi_clock, serves_several_periods_at_once)
{
	struct sampler slow, jittered;

	start(&self->sampler, PERIOD * 3 / 5, -1, nr_cpus() - 1);
	start(&slow, 3 * PERIOD, 0, -1);
	start_with(&jittered, clock_attr(2 * PERIOD), 0, -1,
		   (struct pmutap_options) { .flags = PMUTAP_F_JITTER });
	spin_politely(RUN);
	EXPECT_TRUE(kept_its_rate(&self->sampler, PERIOD * 3 / 5));
	EXPECT_TRUE(kept_its_rate(&slow, 3 * PERIOD));
	EXPECT_TRUE(sampler_balances(&jittered));
	EXPECT_NEAR(jittered.periods, event_count(jittered.fd), 3);
}

TEST_F(nmi_clock, follows_a_shortened_period)
{
	__u64 period = PERIOD;

	start(&self->sampler, SEC, 0, -1);
	spin(MSEC);
	must(ioctl(self->sampler.fd, PERF_EVENT_IOC_PERIOD, &period));
	/* The pacer has to get its turn, to hear of it. */
	spin_politely(20 * PERIOD);
	EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, spin_politely, RUN), 1, 5);
	EXPECT_TRUE(sampler_balances(&self->sampler));
}

TEST_F(nmi_clock, raises_a_period_that_is_too_short)
{
	start(&self->sampler, 1, 0, -1);
	spin(10 * MSEC);
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample)
		ASSERT_EQ(module_info().min_nmi_period, sample.period);
	EXPECT_GT(self->sampler.samples, 10);
}

TEST_F(nmi_clock, counts_without_interrupting)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	int fd = event_open_with(&attr, 0, -1, &nmi_clock_options);
	__u64 nmis = interrupts_taken("NMI", nr_cpus() - 1);

	event_enable(fd);
	spin_politely(RUN / 2);
	EXPECT_NEAR(event_count(fd), RUN / 2, 5);
	EXPECT_EQ(nmis, interrupts_taken("NMI", nr_cpus() - 1));
}

TEST_F(nmi_clock, follows_a_migrating_task)
{
	struct perf_event_attr attr = clock_attr(PERIOD);
	__u64 on_second = 0;

	attr.sample_type |= PERF_SAMPLE_CPU;
	start_with(&self->sampler, attr, 0, -1, (struct pmutap_options) {});
	for (int turn = 0; turn < 10; turn++) {
		pin_to_cpu(turn % 2);
		spin_politely(RUN / 10);
	}
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample)
		on_second += sample.cpu;
	EXPECT_TRUE(kept_its_rate(&self->sampler, PERIOD));
	EXPECT_NEAR(on_second, self->sampler.samples / 2.0, 10);
}

/* Its runs are far shorter than a period, and some NMIs find the CPU switching events. */
TEST_F(nmi_clock, accounts_for_a_task_that_switches_often)
{
	__u64 periods;

	start(&self->sampler, PERIOD / 2, 0, -1);
	switch_often(RUN);
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample)
		ASSERT_EQ(gettid(), sample.tid);

	periods = event_count(self->sampler.fd) / (PERIOD / 2);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_WITHIN(event_stats(self->sampler.fd).triggers, periods - 1, periods);
	EXPECT_WITHIN(self->sampler.samples, periods / 2, periods);
	EXPECT_GT(event_outcome(self->sampler.fd, PMUTAP_SKIPPED_BUSY), 0);
}

TEST_F(nmi_clock, counts_the_periods_of_short_runs_that_no_nmi_met)
{
	__u64 periods;

	REQUIRE(nr_cpus() == 2, "exactly 2 CPUs");
	pin_to_cpu(0);
	start(&self->sampler, PERIOD, 0, -1);
	event_disable(self->sampler.fd);
	ASSERT_EQ(0, set_cpu_online(1, false));
	event_enable(self->sampler.fd);
	for (int i = 0; i < 200; i++) {
		spin(PERIOD / 4);
		sleep_ns(PERIOD);
	}
	EXPECT_TRUE(sampler_balances(&self->sampler));

	/* The newest is still waiting for its sample. */
	periods = event_count(self->sampler.fd) / PERIOD;
	EXPECT_GE(periods, 50);
	EXPECT_EQ(periods - 1, event_stats(self->sampler.fd).triggers);
}

static void body_spin_politely(void *ns)
{
	spin_politely((uintptr_t)ns);
}

/* Half of the load is in threads that each end within a period, and half in one long function. */
TEST_F(nmi_clock, gives_short_tasks_their_share)
{
	const __u64 period = SEC / 100, half = 40 * period;
	struct perf_event_attr attr = clock_attr(period);
	__u64 in_long = 0, before_long, long_began, total;

	pin_to_cpu(0);
	attr.inherit = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	start_with(&self->sampler, attr, 0, 0, (struct pmutap_options) {});
	for (int i = 0; i < 160; i++)
		run_in_thread(body_spin_politely, INSTRUCTIONS(half / 160));
	before_long = event_count(self->sampler.fd);
	long_began = now_ns();
	spin_politely(half);
	event_disable(self->sampler.fd);

	for_each_sample(&self->sampler, sample)
		in_long += sample.time > long_began ? sample.period : 0;
	total = event_count(self->sampler.fd);
	EXPECT_WITHIN(100.0 * in_long / self->sampler.periods - 100.0 * (total - before_long) / total, -3, 3);
	EXPECT_TRUE(kept_its_rate(&self->sampler, period));
}

TEST_F(nmi_clock, leaves_an_idle_cpu_asleep)
{
	__u64 nmis = interrupts_taken("NMI", 0), periods;

	start(&self->sampler, PERIOD, -1, 0);
	sleep_ns(RUN);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	periods = event_count(self->sampler.fd) / PERIOD;
	EXPECT_NEAR(event_outcome(self->sampler.fd, PMUTAP_SKIPPED_IDLE), periods, 5);
	EXPECT_WITHIN(interrupts_taken("NMI", 0) - nmis, 0, periods / 20);
}

TEST_F(nmi_clock, tells_idle_from_busy_time)
{
	__u64 busy = 0;

	start(&self->sampler, PERIOD, -1, nr_cpus() - 1);
	for (int turn = 0; turn < 10; turn++) {
		busy -= now_ns();
		spin(12 * PERIOD);
		busy += now_ns();
		sleep_ns(28 * PERIOD);
	}
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_NEAR(self->sampler.samples, busy / PERIOD, 15);
	EXPECT_NEAR(event_outcome(self->sampler.fd, PMUTAP_SKIPPED_IDLE), 280, 10);
}

TEST_F(nmi_clock, pacers_rest_while_nothing_runs)
{
	__u64 ticks;

	start(&self->sampler, PERIOD, 0, -1);
	spin(5 * MSEC);
	ticks = interrupts_taken("LOC", 0);
	sleep_ns(1000 * PERIOD);
	/* Pacing would take 3,000. */
	EXPECT_WITHIN(interrupts_taken("LOC", 0) - ticks, 0, 600);
	EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, spin_politely, RUN), 1, 5);
}

TEST_F(nmi_clock, takes_chosen_pacers)
{
	static const unsigned long one = 0x1, both = 0x3;

	EXPECT_EQ(EINVAL, refusal(paced_by(&one)));
	EXPECT_NE(NULL, strstr(last_reason(), "two"));

	start_with(&self->sampler, clock_attr(PERIOD), 0, -1, paced_by(&both));
	EXPECT_EQ(0, refusal(paced_by(&both)));
	spin_politely(RUN);
	EXPECT_TRUE(kept_its_rate(&self->sampler, PERIOD));
}

TEST_F(nmi_clock, survives_the_loss_of_its_only_pacer)
{
	REQUIRE(nr_cpus() == 2, "exactly 2 CPUs");
	pin_to_cpu(0);
	start(&self->sampler, PERIOD, 0, -1);
	ASSERT_EQ(0, set_cpu_online(1, false));
	EXPECT_EQ(EOPNOTSUPP, refusal(nmi_clock_options));
	EXPECT_NE(NULL, strstr(last_reason(), "two online CPUs"));

	EXPECT_WITHIN(samples_per_period(&self->sampler, PERIOD, spin_politely, RUN), 0, 0);

	ASSERT_EQ(0, set_cpu_online(1, true));
	sleep_ns(SEC);
	EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, spin_politely, RUN), 1, 5);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_GE(event_outcome(self->sampler.fd, PMUTAP_SKIPPED_LATE), RUN / PERIOD - 2);
}

TEST_F(nmi_clock, needs_privilege)
{
	struct perf_event_attr attr = clock_attr(PERIOD);

	session_fd();
	become_user(PLAIN_UID);
	attr.exclude_kernel = 1;
	EXPECT_EQ(0, open_errno(&attr, 0, -1, NULL));
	EXPECT_EQ(EACCES, open_errno(&attr, 0, -1, &nmi_clock_options));
}

TEST_HARNESS_MAIN
