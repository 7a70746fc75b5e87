// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,rt,16k
// guests: icount arch=x86_64 kernel=debug suite=extra
// guests: pmu-amd+nowatchdog+icount kernel=6.1
/* Call chains, whole and cut short. */
#include "lib/harness.h"

#define PERIOD	longer_if_debug(MSEC, 10)
#define WORK	(20 * PERIOD)
#define DEPTH	10

/* What a frame pointer points at, on both architectures. */
struct frame_record {
	const struct frame_record *next;
	__u64 return_address;
};

/* No code is at these return addresses, so they cannot be mistaken. */
#define FORGED(n)	(0x1230000ULL + 16 * (n))

/* spin(), called by a frame whose saved frame pointer is @frames. */
KNOWN_CODE(spin_under) static void spin_under(const void *frames, __u64 instructions)
{
	const void **saved = __builtin_frame_address(0), *original = *saved;

	__atomic_store_n(saved, frames, __ATOMIC_SEQ_CST);
	spin(instructions);
	__atomic_store_n(saved, original, __ATOMIC_SEQ_CST);
}

/* spin(), spin_under() and its caller come before the forged frames. */
#define REAL_FRAMES	3

FIXTURE(chain) {
	struct perf_event_attr attr;
	struct sampler sampler;
};

FIXTURE_SETUP(chain)
{
	REQUIRE_EXACT_TIME();
	self->attr = best_attr(PERIOD);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
}

FIXTURE_TEARDOWN(chain)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

static void start(FIXTURE_DATA(chain) * const self, __u64 flags)
{
	struct pmutap_options options = { .flags = flags };

	sampler_open_with(&self->sampler, &self->attr, 0, -1, flags ? &options : NULL,
			  RING_PAGES);
	event_enable(self->sampler.fd);
}

/* The user frames of the next sample in spin(); a test wants some. */
static bool next_spin_chain(struct sampler *sampler, struct frames *frames)
{
	static int found;
	struct sample sample;

	event_disable(sampler->fd);
	while (sampler_next(sampler, &sample)) {
		if (!IN_CODE(spin, sample.ip))
			continue;
		*frames = sample_frames(&sample, PERF_CONTEXT_USER);
		if (frames->nr + 1 != sample.nr_chain || frames->ip[0] != sample.ip)
			die("a user sample's chain does not start at its address");
		found++;
		return true;
	}
	if (found < 15)
		die("only %d samples fell in spin()", found);
	found = 0;
	return false;
}

#define for_each_spin_chain(self, name) \
	for (struct frames name; next_spin_chain(&(self)->sampler, &(name));)

static __u64 last_frame(struct frames frames)
{
	return frames.ip[frames.nr - 1];
}

TEST_F(chain, has_every_user_frame_once)
{
	start(self, 0);
	spin_deep(DEPTH, WORK);
	for_each_spin_chain(self, frames) {
		ASSERT_GT(frames.nr, DEPTH + 1);
		EXPECT_EQ(DEPTH, FRAMES_IN_CODE(spin_deep, frames));
		EXPECT_TRUE(IN_CODE(spin_deep, frames.ip[1]));
		EXPECT_TRUE(IN_CODE(spin_deep, frames.ip[DEPTH]));
	}
}

TEST_F(chain, runs_from_the_kernel_into_user_space)
{
	struct address_range vfs_read = kernel_function("vfs_read");
	int whole = 0;

	start(self, 0);
	burn_kernel(100 * PERIOD);
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample) {
		struct frames kernel = sample_frames(&sample, PERF_CONTEXT_KERNEL);
		struct frames user = sample_frames(&sample, PERF_CONTEXT_USER);

		if (!sample_in_kernel(&sample))
			continue;
		ASSERT_EQ(PERF_CONTEXT_KERNEL, sample.chain[0]);
		ASSERT_EQ(sample.nr_chain, kernel.nr + user.nr + 2);
		EXPECT_EQ(sample.ip, kernel.ip[0]);
		EXPECT_EQ(kernel.nr, frames_within(kernel, 1ULL << 63, PERF_CONTEXT_MAX));
		EXPECT_FALSE(is_kernel_address(user.ip[0]));
		whole += frames_within(kernel, vfs_read.start, vfs_read.end) == 1;
	}
	EXPECT_GE(whole, 60);
}

/* read() fills pages that are not there yet, so the kernel faults in the midst of the call. */
TEST_F(chain, crosses_an_exception_in_the_kernel)
{
	struct address_range fault = kernel_function("handle_mm_fault");
	struct address_range vfs_read = kernel_function("vfs_read");
	int zero = must(open("/dev/zero", O_RDONLY)), in_fault = 0;
	const size_t size = 1 << 20;
	char *pages = (char *)must(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	__u64 end = cpu_time_ns() + 400 * PERIOD;

	must(read(zero, pages, size));
	start(self, 0);
	/* A byte of each, or filling 16K pages would take most of the time. */
	while (cpu_time_ns() < end) {
		must(madvise(pages, size, MADV_DONTNEED));
		for (size_t at = 0; at < size; at += page_size())
			must(read(zero, pages + at, 1));
	}
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample) {
		struct frames kernel = sample_frames(&sample, PERF_CONTEXT_KERNEL);

		if (!frames_within(kernel, fault.start, fault.end))
			continue;
		in_fault++;
		EXPECT_EQ(1, frames_within(kernel, vfs_read.start, vfs_read.end));
		EXPECT_EQ(kernel.nr, frames_within(kernel, 1ULL << 63, PERF_CONTEXT_MAX));
	}
	EXPECT_GE(in_fault, 80);
}

TEST_F(chain, either_half_can_be_left_out)
{
	struct sampler no_user;
	int kernel = 0, user = 0;

	self->attr.exclude_callchain_user = 1;
	sampler_open(&no_user, &self->attr, 0, -1);
	event_enable(no_user.fd);
	self->attr.exclude_callchain_user = 0;
	self->attr.exclude_callchain_kernel = 1;
	start(self, 0);
	burn_kernel(WORK / 2);
	event_disable(no_user.fd);

	for_each_sample(&no_user, sample) {
		kernel += !!sample_frames(&sample, PERF_CONTEXT_KERNEL).nr;
		EXPECT_EQ(0, sample_frames(&sample, PERF_CONTEXT_USER).nr);
	}
	for_each_sample(&self->sampler, sample) {
		user += !!sample_frames(&sample, PERF_CONTEXT_USER).nr;
		EXPECT_EQ(0, sample_frames(&sample, PERF_CONTEXT_KERNEL).nr);
	}
	EXPECT_GE(kernel, 7);
	EXPECT_GE(user, 7);
	EXPECT_TRUE(sampler_balances(&no_user));
}

TEST_F(chain, stops_at_the_limit_unmarked_as_in_perf)
{
	self->attr.sample_max_stack = DEPTH;
	start(self, 0);
	spin_deep(2 * DEPTH, WORK);
	for_each_spin_chain(self, frames) {
		EXPECT_EQ(DEPTH, frames.nr);
		EXPECT_TRUE(IN_CODE(spin_deep, last_frame(frames)));
	}
}

TEST_F(chain, deeper_than_the_limit_is_marked_and_counted)
{
	__u32 limit;

	REQUIRE_MODULE();
	limit = module_info().max_stack;
	self->attr.sample_max_stack = limit;
	start(self, PMUTAP_F_MARK_CUT);
	spin_deep(limit + 10, WORK);
	for_each_spin_chain(self, frames) {
		EXPECT_WITHIN(frames.nr, limit, limit + 1);
		EXPECT_EQ(PMUTAP_FRAME_CUT_DEPTH, last_frame(frames));
	}
	EXPECT_NEAR(event_stats(self->sampler.fd).cut_depth, self->sampler.samples, 10);
	EXPECT_EQ(0, event_stats(self->sampler.fd).cut_fault);
}

TEST_F(chain, a_whole_one_is_not_marked)
{
	const struct frame_record outermost = { NULL, FORGED(0) };

	REQUIRE_MODULE();
	self->attr.exclude_kernel = 1;
	start(self, PMUTAP_F_MARK_CUT);
	spin_under(&outermost, WORK);
	for_each_spin_chain(self, frames) {
		EXPECT_EQ(REAL_FRAMES + 1, frames.nr);
		EXPECT_EQ(FORGED(0), last_frame(frames));
	}
	EXPECT_EQ(0, event_stats(self->sampler.fd).cut_depth);
}

TEST_F(chain, survives_any_frame_pointer)
{
	const struct frame_record loop = { &loop, FORGED(0) };
	const void *pointers[] = {
		&loop, (char *)&loop + 1, (void *)8, (void *)-16L, (void *)(1UL << 63),
		(void *)kernel_function("do_one_initcall").start,
	};

	start(self, 0);
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		event_enable(self->sampler.fd);
		spin_under(pointers[i], WORK);
		for_each_spin_chain(self, frames) {
			EXPECT_GE(frames.nr, REAL_FRAMES);
			/* Nothing may come of a pointer to memory that is not ours. */
			if (i >= 2)
				EXPECT_EQ(REAL_FRAMES, frames.nr);
		}
	}
}

/*
 * Two frame records in a page of the stack that is then swapped for a file's
 * page.  It has the same content, but is absent until something faults it in.
 */
static void spin_under_an_absent_page(int fd)
{
	char space[3 * page_size()];
	struct frame_record *frames = (void *)(((uintptr_t)space | (page_size() - 1)) + 1);
	int file = must(memfd_create("stack", 0));

	frames[0] = (struct frame_record) { &frames[1], FORGED(0) };
	frames[1] = (struct frame_record) { NULL, FORGED(1) };
	must(write(file, frames, page_size()));
	must(mmap(frames, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0));
	spin_under(frames, WORK);
	event_disable(fd);
}

TEST_F(chain, an_absent_page_is_marked_and_counted)
{
	REQUIRE_MODULE();
	start(self, PMUTAP_F_MARK_CUT);
	spin_under_an_absent_page(self->sampler.fd);
	for_each_spin_chain(self, frames) {
		EXPECT_EQ(REAL_FRAMES + 1, frames.nr);
		EXPECT_EQ(PMUTAP_FRAME_CUT_FAULT, last_frame(frames));
	}
	EXPECT_GE(event_stats(self->sampler.fd).cut_fault, 18);
}

TEST_F(chain, is_finished_past_an_absent_page)
{
	REQUIRE_MODULE();
	start(self, PMUTAP_F_MARK_CUT | PMUTAP_F_FINISH_STACKS);
	spin_under_an_absent_page(self->sampler.fd);
	for_each_spin_chain(self, frames) {
		ASSERT_EQ(REAL_FRAMES + 2, frames.nr);
		EXPECT_EQ(FORGED(0), frames.ip[REAL_FRAMES]);
		EXPECT_EQ(FORGED(1), frames.ip[REAL_FRAMES + 1]);
	}
}

TEST_F(chain, one_that_cannot_be_finished_is_still_marked)
{
	char space[3 * page_size()];
	void *hole = (void *)(((uintptr_t)space | (page_size() - 1)) + 1);

	REQUIRE_MODULE();
	must(mprotect(hole, page_size(), PROT_NONE));
	start(self, PMUTAP_F_MARK_CUT | PMUTAP_F_FINISH_STACKS);
	spin_under(hole, WORK);
	must(mprotect(hole, page_size(), PROT_READ | PROT_WRITE));
	for_each_spin_chain(self, frames)
		EXPECT_EQ(PMUTAP_FRAME_CUT_FAULT, last_frame(frames));
	EXPECT_GE(event_stats(self->sampler.fd).cut_fault, 18);
}

TEST_HARNESS_MAIN
