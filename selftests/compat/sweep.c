// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
/*
 * A seeded sweep over combinations of attributes: the errno of the open, and
 * for those that open, the size of a reading and the layout of the samples.
 * SWEEP_SEED and SWEEP_CASES in the environment choose another sweep.
 */
#include "client.h"

static __u64 state;

static __u64 below(__u64 limit)
{
	return (random_next(&state) >> 16) % limit;
}

static bool one_in(unsigned int odds)
{
	return !below(odds);
}

static __u64 some_of(__u64 bits, unsigned int odds)
{
	__u64 chosen = 0;

	for (int bit = 0; bit < 64; bit++) {
		if ((bits >> bit & 1) && one_in(odds))
			chosen |= 1ULL << bit;
	}
	return chosen;
}

static void choose_event(struct perf_event_attr *attr)
{
	switch (below(6)) {
	case 0:
		*attr = software_attr(PERF_COUNT_SW_CPU_CLOCK);
		break;
	case 1:
		*attr = software_attr(PERF_COUNT_SW_TASK_CLOCK);
		break;
	case 2:
		*attr = software_attr(PERF_COUNT_SW_DUMMY);
		break;
	default:
		*attr = best_attr(0);
	}
	attr->freq = one_in(8);
	if (attr->freq)
		attr->sample_freq = one_in(8) ? 1ULL << 32 : 1000;
	else if (!one_in(6))
		attr->sample_period = PERIOD;
}

static void choose_fields(struct perf_event_attr *attr)
{
	const __u64 fields = SAMPLE_BASIC | PERF_SAMPLE_ADDR | PERF_SAMPLE_READ |
		PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID |
		PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT |
		PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_REGS_INTR |
		PERF_SAMPLE_RAW | PERF_SAMPLE_TRANSACTION;

	attr->sample_type = some_of(fields, 3);
	attr->read_format = some_of(FORMAT_ALL | PERF_FORMAT_GROUP, 2);
	/* The first twelve registers exist everywhere. */
	attr->sample_regs_user = some_of(0xfff, 4);
	attr->sample_regs_intr = some_of(0xfff, 4);
	attr->sample_stack_user = below(64) * 8 + one_in(16);
	attr->sample_max_stack = below(4);
	attr->exclude_callchain_kernel = one_in(4);
	attr->exclude_callchain_user = one_in(4);
}

static void choose_behaviour(struct perf_event_attr *attr)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, 99 };

	attr->inherit = one_in(4);
	attr->inherit_stat = one_in(8);
	attr->inherit_thread = one_in(attr->inherit ? 3 : 30);
	attr->pinned = one_in(6);
	attr->exclusive = one_in(6);
	attr->exclude_kernel = one_in(3);
	attr->exclude_hv = one_in(3);
	attr->exclude_guest = one_in(2);
	attr->enable_on_exec = one_in(6);
	attr->remove_on_exec = one_in(6);
	attr->watermark = one_in(4);
	attr->wakeup_events = below(3);
	attr->precise_ip = below(4);
	attr->use_clockid = one_in(5);
	attr->clockid = clocks[below(ARRAY_SIZE(clocks))];
	attr->sample_id_all = one_in(2);
	attr->mmap = one_in(4);
	attr->mmap2 = one_in(4);
	attr->mmap_data = one_in(4);
	attr->build_id = one_in(4);
	attr->comm = one_in(4);
	attr->comm_exec = one_in(4);
	attr->task = one_in(4);
	attr->context_switch = one_in(4);

	/* Before 6.12 the kernel refused this whatever else was asked. */
	if (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ))
		attr->sample_type &= ~PERF_SAMPLE_TID;
}

struct outcome {
	int map;
	long read_size, samples;
	long size;		/* of a sample, less its call chain */
	long frames;
};

static void run_event(const struct perf_event_attr *attr, int fd, struct outcome *outcome)
{
	struct sampler sampler = { .attr = *attr, .fd = fd };
	const struct perf_event_header *header;
	struct sample sample;
	char reading[128];

	outcome->read_size = read(fd, reading, sizeof(reading));
	outcome->map = ring_try_map(&sampler.ring, fd, 4, PROT_READ | PROT_WRITE);
	if (outcome->map)
		return;

	/* How a frequency is approached is each sampler's own business. */
	if (!attr->freq) {
		settle();
		take_samples(fd, 2);
	}
	while ((header = sampler_next_record(&sampler, &sample))) {
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		outcome->samples++;
		if (sample_in_user(&sample)) {
			outcome->size = header->size - sample.nr_chain * sizeof(__u64);
			outcome->frames = sample.nr_chain;
		}
	}
	HOLDS(stats_balance(fd, outcome->samples));
	ring_unmap(&sampler.ring);
}

static __u64 setting(const char *name, __u64 otherwise)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 0) : otherwise;
}

static void describe(int number, const struct perf_event_attr *attr, int cpu)
{
	const __u64 *bits = &attr->read_format + 1;

	note_case("case %d: event %u:%llu period %llu sample %#llx read %#llx bits %#llx cpu %d",
		  number, attr->type, attr->config, attr->sample_period, attr->sample_type,
		  attr->read_format, *bits, cpu);
}

CLIENT(attribute_combinations)
{
	int cases = setting("SWEEP_CASES", 250), refused = 0, sampled = 0;

	state = setting("SWEEP_SEED", 1) * 0x9e3779b97f4a7c15ULL ?: 1;
	for (int number = 0; number < cases; number++) {
		struct outcome outcome = {};
		struct perf_event_attr attr;
		int cpu = below(2) - 1, fd;

		choose_event(&attr);
		choose_fields(&attr);
		choose_behaviour(&attr);
		describe(number, &attr, cpu);

		fd = event_try(&attr, 0, cpu, NULL);
		if (fd >= 0) {
			run_event(&attr, fd, &outcome);
			close(fd);
		}
		SAME(fd < 0 ? -fd : 0);
		SAME(outcome.read_size);
		SAME(outcome.map);
		SAME(outcome.samples > 0);
		/* One of the two may fall in a timer tick, and so in the kernel. */
		if (outcome.samples)
			BETWEEN(outcome.samples, 2 - attr.exclude_kernel, 2);
		SAME(outcome.size);
		SAME(outcome.frames);
		refused += fd < 0;
		sampled += outcome.samples > 0;
	}

	/* A sweep that is all of one kind would prove little. */
	BETWEEN(refused, cases / 10, cases);
	BETWEEN(sampled, cases / 5, cases);
}

TEST_HARNESS_MAIN
