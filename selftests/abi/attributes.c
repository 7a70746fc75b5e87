// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest
/*
 * Every bit and field of the attribute of Linux 7.3 gets the same answer on every kernel.
 * They are given by number, since this machine's header has no names for the newest.
 */
#include "lib/harness.h"

#define BIT(n)		(1ULL << (n))
#define BITS(low, high)	((~0ULL << (low)) & (~0ULL >> (63 - (high))))

/* In 64-bit words. */
enum {
	SAMPLE_TYPE = 3, READ_FORMAT, FLAGS,
	AUX_SAMPLE_SIZE_AND_ACTION = 14, SIG_DATA, CONFIG3, CONFIG4, VECTOR_REGISTERS,
	END = 22,
};

union attribute {
	struct perf_event_attr attr;
	__u64 words[END + 1];
};

/* With the fields filled in that some bits would be malformed without. */
static int errno_with(int word, __u64 bits)
{
	union attribute a = { .attr = cpu_clock_attr(MSEC) };
	int error;

	a.attr.size = sizeof(a);
	a.attr.sample_regs_user = 1;
	a.attr.sample_regs_intr = 1;
	a.attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	a.attr.sample_period = 1000;
	a.attr.inherit = 1;
	a.words[word] |= bits;
	error = open_errno(&a.attr, 0, -1, NULL);
	if (error == EOPNOTSUPP && !*last_reason())
		die("bits %#llx of word %d were refused without a reason", bits, word);
	return error;
}

static bool answers_are(int word, __u64 refused, __u64 malformed)
{
	bool right = true;

	for (int bit = 0; bit < 64; bit++) {
		int expected = BIT(bit) & malformed ? EINVAL : BIT(bit) & refused ? EOPNOTSUPP : 0;
		int error = errno_with(word, BIT(bit));

		if (error != expected)
			printf("# bit %d gives %d, not %d\n", bit, error, expected);
		right &= error == expected;
	}
	return right;
}

TEST(flags)
{
	enum { NAMESPACES = 28, AUX_OUTPUT = 31, TEXT_POKE = 33, REMOVE_ON_EXEC = 36, TRAP };

	EXPECT_TRUE(answers_are(FLAGS, BIT(NAMESPACES) | BIT(AUX_OUTPUT) | BIT(TEXT_POKE),
				BIT(TRAP) | BITS(40, 63)));
	EXPECT_EQ(EOPNOTSUPP, errno_with(FLAGS, BIT(TRAP) | BIT(REMOVE_ON_EXEC)));
}

TEST(sample_fields)
{
	EXPECT_TRUE(answers_are(SAMPLE_TYPE,
				PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_AUX |
				PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE,
				BITS(25, 63)));
}

TEST(read_formats)
{
	EXPECT_TRUE(answers_are(READ_FORMAT, 0, BITS(5, 63)));
}

TEST(newer_fields)
{
	EXPECT_TRUE(answers_are(AUX_SAMPLE_SIZE_AND_ACTION, BITS(0, 31), BITS(32, 63)));
	for (int word = SIG_DATA; word < END; word++)
		EXPECT_EQ(word < VECTOR_REGISTERS ? 0 : EOPNOTSUPP, errno_with(word, 1));
	EXPECT_EQ(E2BIG, errno_with(END, 1));
}

/* Asking for deferred chains is a hint: the user's frames stay in the sample. */
TEST(call_chains_are_not_deferred)
{
	enum { DEFER_CALLCHAIN = 38, DEFER_OUTPUT };
	union attribute a = { .attr = cpu_clock_attr(MSEC) };
	const struct perf_event_header *record;
	struct sampler sampler;
	struct sample sample;

	a.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	a.words[FLAGS] |= BIT(DEFER_CALLCHAIN) | BIT(DEFER_OUTPUT);
	sampler_open(&sampler, &a.attr, 0, -1);
	event_enable(sampler.fd);
	burn_kernel(20 * MSEC);
	event_disable(sampler.fd);
	while ((record = sampler_next_record(&sampler, &sample))) {
		ASSERT_EQ(PERF_RECORD_SAMPLE, record->type);
		EXPECT_GE(sample_frames(&sample, PERF_CONTEXT_USER).nr, 1);
	}
	EXPECT_NEAR(sampler.samples, 20, 10);
}

TEST(a_clock_that_the_kernel_lacks_is_refused_and_not_offered)
{
	struct perf_event_attr attr = cpu_clock_attr(MSEC);
	bool has_tai = kernel_is_at_least(5, 19);

	attr.use_clockid = 1;
	attr.clockid = CLOCK_TAI;
	EXPECT_EQ(has_tai ? 0 : EOPNOTSUPP, open_errno(&attr, 0, -1, NULL));
	EXPECT_EQ(has_tai, !strstr(last_reason(), "CLOCK_TAI"));
	EXPECT_EQ(has_tai, !!(module_info().features & PMUTAP_FEATURE_CLOCK_TAI));
}

TEST_HARNESS_MAIN
