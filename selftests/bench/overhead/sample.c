// SPDX-License-Identifier: GPL-2.0-only
/* What samples cost, how many there can be, and how soon a reader has one. */
#include <poll.h>
#include <pthread.h>
#include <time.h>

#include "bench.h"
#include "lib/child.h"
#include "qemu/control.h"

/* Long enough that nothing is throttled; cycles or nanoseconds. */
#define PERIOD		100000
#define LOAD_LENGTH	40000000
#define BIG_RING	(4 << 20)
/* The size that perf record gives its rings. */
#define USUAL_RING	(512 << 10)

struct load {
	struct tally tally;
	int depth;
	double alone;		/* nanoseconds that it takes unobserved */
	double periods;		/* that the last trial lasted */
};

static double time_load(void *arg)
{
	const struct load *load = arg;
	__u64 start = now_ns();

	trace_mark(TRACE_BEGIN);
	spin_deep(1 + load->depth, LOAD_LENGTH);
	trace_mark(TRACE_END);
	return now_ns() - start;
}

static double time_per_sample(void *arg)
{
	struct load *load = arg;
	double elapsed;

	drain(&load->tally);
	load->tally.samples = 0;
	elapsed = time_load(load);
	drain(&load->tally);
	if (!load->tally.samples || load->tally.lost)
		fail("%llu samples, %llu lost", load->tally.samples, load->tally.lost);
	load->periods = elapsed / PERIOD;
	trace_units(load->tally.samples);
	return (elapsed - load->alone) / load->tally.samples;
}

static struct perf_event_attr sampler_attr(const struct setup *setup, __u64 period)
{
	struct perf_event_attr attr = counter_attr(setup->source);

	attr.freq = setup->frequency;
	attr.sample_period = attr.freq ? SEC / period : period;
	attr.sample_type = SAMPLE_BASIC | (setup->chain ? PERF_SAMPLE_CALLCHAIN : 0);
	return attr;
}

static void load_tables(struct load *load)
{
	struct child server;
	__u64 lacked;

	child_fork(&server, body_serve_tables, NULL);
	child_release(&server);
	do {
		lacked = event_stats(load->tally.fd).cut_table;
		time_load(load);
		drain(&load->tally);
	} while (event_stats(load->tally.fd).cut_table != lacked);
	child_kill(&server);
	touch_stack();
}

double sample_cost(const struct setup *setup)
{
	struct perf_event_attr attr = sampler_attr(setup, PERIOD);
	struct load load = {};
	double cost;

	/* Emulated CPUs take turns, and a busy first one would starve the one that sends it NMIs. */
	if (setup->source == NMI_CLOCK && bench.other_cpu >= 0)
		pin_to_cpu(bench.other_cpu);
	load.alone = baseline(time_load, &load);
	bench.flags = (setup->tables ? PMUTAP_F_TABLES | PMUTAP_F_COPY_STACKS | PMUTAP_F_MARK_CUT : 0) |
		      (setup->frequency ? PMUTAP_F_JITTER : 0);
	load.tally = map_ring(open_observer(&attr, setup), BIG_RING);
	if (setup->tables && bench.module)
		load_tables(&load);
	if (setup->bpf)
		attach_bpf(load.tally.fd);
	if (!setup->chain) {
		cost = typical_for(setup, time_per_sample, &load);
		if (bench.emulated && load.tally.samples < load.periods * 0.9)
			fail("%llu samples in %.0f periods", load.tally.samples, load.periods);
		return cost;
	}

	/* See how many entries the way here takes, and recurse for the rest. */
	typical(time_per_sample, &load);
	load.depth = setup->chain - load.tally.last_chain;
	cost = typical(time_per_sample, &load);
	if (load.tally.last_chain != (__u64)setup->chain)
		fail("call chains of %llu entries", load.tally.last_chain);
	return cost;
}

static __u64 register_accesses(void)
{
#ifdef __x86_64__
	unsigned int eax = EMU_GET_ACCESSES, ebx, ecx = 0, edx;

	asm volatile("cpuid" : "+a" (eax), "=b" (ebx), "+c" (ecx), "=d" (edx));
	if (ebx == EMU_SIGNATURE)
		return (__u64)edx << 32 | eax;
#endif
	unavailable("only the emulated x86 PMU counts accesses");
}

/* To the PMU's registers and LVTPC, each of which costs silicon as much as many instructions. */
double sample_accesses(const struct setup *setup)
{
	struct perf_event_attr attr = sampler_attr(setup, PERIOD);
	struct load load = { .tally = map_ring(open_observer(&attr, setup), BIG_RING) };
	__u64 before = register_accesses();

	time_per_sample(&load);
	return (double)(register_accesses() - before) / load.tally.samples;
}

static void wait_and_drain(struct tally *tally, int timeout_ms)
{
	struct pollfd ready = { .fd = tally->fd, .events = POLLIN };

	poll(&ready, 1, timeout_ms);
	drain(tally);
}

struct reader {
	struct tally tally;
	bool done;
	double result;
};

static void spin_until_done(struct reader *reader)
{
	while (!__atomic_load_n(&reader->done, __ATOMIC_ACQUIRE))
		spin(10000);
}

/* Keep this thread busy, under observation, while @read runs on another. */
static void feed_reader(struct reader *reader, void *(*read)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, read, reader))
		fail("cannot start the reader");
	spin_until_done(reader);
	pthread_join(thread, NULL);
}

static __u64 drain_for(struct tally *tally, __u64 duration)
{
	__u64 start = now_ns();

	while (now_ns() - start < duration)
		wait_and_drain(tally, 100);
	return now_ns() - start;
}

static void *read_flood(void *arg)
{
	struct reader *reader = arg;
	struct tally *tally = &reader->tally;
	__u64 elapsed;

	/* Leave out the start, before any throttle has had its say. */
	drain_for(tally, 100 * MSEC);
	tally->samples = 0;
	elapsed = drain_for(tally, bench.emulated ? 200 * MSEC : 2 * SEC);
	reader->result = (double)tally->samples * SEC / elapsed;
	__atomic_store_n(&reader->done, true, __ATOMIC_RELEASE);
	return NULL;
}

double sample_rate(const struct setup *setup)
{
	struct perf_event_attr attr = sampler_attr(setup, 2000);
	struct reader reader = { .tally = map_ring(open_observer(&attr, setup), USUAL_RING) };

	feed_reader(&reader, read_flood);
	if (reader.tally.lost)
		fail("%llu samples lost at %.0f a second", reader.tally.lost, reader.result);
	return reader.result;
}

static void *read_until_done(void *arg)
{
	struct reader *reader = arg;

	while (!__atomic_load_n(&reader->done, __ATOMIC_ACQUIRE))
		wait_and_drain(&reader->tally, 100);
	return NULL;
}

/* What each sample adds to a loop that takes @alone unobserved, with a reader on the same CPU. */
static double cost_with_reader(const struct setup *setup, __u64 period, double alone)
{
	struct perf_event_attr attr = sampler_attr(setup, period);
	struct reader reader = {};
	struct load load = {};
	double added = 0;
	pthread_t thread;

	attr.disabled = 1;
	reader.tally = map_ring(open_observer(&attr, setup), USUAL_RING);
	if (pthread_create(&thread, NULL, read_until_done, &reader))
		fail("cannot start the reader");
	event_enable(reader.tally.fd);
	for (int i = 0; i < 10; i++)
		added += time_load(&load) - alone;
	event_disable(reader.tally.fd);
	__atomic_store_n(&reader.done, true, __ATOMIC_RELEASE);
	pthread_join(thread, NULL);
	drain(&reader.tally);
	if (!reader.tally.samples || reader.tally.lost)
		fail("%llu samples, %llu lost", reader.tally.samples, reader.tally.lost);
	return added / reader.tally.samples;
}

/* A first run finds the period at which sampling takes a tenth of the CPU; the second uses it. */
double sample_rate_for_a_tenth(const struct setup *setup)
{
	struct load load = {};
	double alone = typical(time_load, &load);

	return SEC / 10 / cost_with_reader(setup, 10 * cost_with_reader(setup, PERIOD, alone), alone);
}

static void *read_promptly(void *arg)
{
	struct reader *reader = arg;
	double delays[41];
	int count = 0;

	/* The reader's own wait for the CPU is not the sampler's doing. */
	run_in_real_time();
	drain(&reader->tally);
	while (count < 41) {
		struct pollfd ready = { .fd = reader->tally.fd, .events = POLLIN };
		__u64 woken;

		trace_mark(TRACE_BEGIN);
		if (poll(&ready, 1, 1000) != 1)
			fail("no wake-up within a second");
		woken = now_ns();
		trace_mark(TRACE_END);
		trace_units(1);
		drain(&reader->tally);
		delays[count++] = woken - reader->tally.last_time;
	}
	reader->result = median(delays, count);
	__atomic_store_n(&reader->done, true, __ATOMIC_RELEASE);
	return NULL;
}

/* From the time in a sample to the reader's return from poll(). */
double wakeup_latency(const struct setup *setup)
{
	struct perf_event_attr attr = sampler_attr(setup, 5000000);
	struct reader reader = {};

	attr.wakeup_events = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	reader.tally = map_ring(open_observer(&attr, setup), USUAL_RING);
	feed_reader(&reader, read_promptly);
	return reader.result;
}

/* The share of a CPU, in percent, that sampling sleepers at 100 Hz takes, reader included. */
double sleepers_share(const struct setup *setup)
{
	struct perf_event_attr attr = sampler_attr(setup, SEC / 100);
	const __u64 duration = 5 * SEC;
	__u64 start, quiet, elapsed;
	struct tally tally;
	double busy;

	if (!bench.module)
		unavailable("no wall clock");
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT;
	attr.disabled = 1;
	tally = map_ring(open_observer(&attr, setup), BIG_RING);

	start = busy_time();
	sleep_ns(duration);
	quiet = busy_time() - start;

	if (setup->settled) {
		event_enable(tally.fd);
		drain_for(&tally, 3 * SEC / 2);
		tally.samples = 0;
	}
	start = busy_time();
	trace_mark(TRACE_BEGIN);
	event_enable(tally.fd);
	elapsed = drain_for(&tally, duration);
	trace_mark(TRACE_END);
	busy = busy_time() - start;
	trace_units(tally.samples);
	if (tally.samples < (__u64)setup->threads || tally.lost)
		fail("%llu samples, %llu lost", tally.samples, tally.lost);
	return 100 * (busy - quiet) / elapsed;
}
