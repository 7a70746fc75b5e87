// SPDX-License-Identifier: GPL-2.0-only
// guests: icount
/*
 * Unwind tables, through the ABI.  The tables here have one rule for a whole file, and the test
 * has frame pointers; so a chain shows which rule the module used.
 */
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "harness.h"

#define LIMIT		"/sys/module/pmutap/parameters/max_table_bytes"
#define DEPTH		5
#define PAGES		((1 << 20) / page_size())

#ifdef __aarch64__
#define REG_SP		31
#define REG_FP		29
#define NR_REGISTERS	32
#else
#define REG_SP		7
#define REG_FP		6
#define NR_REGISTERS	16
#endif

static const struct pmutap_rule outermost = { .kind = PMUTAP_RULE_OUTERMOST };
static const struct pmutap_rule unknown = { .kind = PMUTAP_RULE_UNKNOWN };

static struct pmutap_table table_of(__u64 key, const struct pmutap_rule *rule)
{
	static const __u32 zero;

	return (struct pmutap_table){
		sizeof(struct pmutap_table), sizeof(*rule), key, 1, 1,
		(uintptr_t)&zero, (uintptr_t)&zero, (uintptr_t)rule,
	};
}

static int load_errno(struct pmutap_table table)
{
	return errno_of(ioctl(session_fd(), PMUTAP_IOC_TABLE_LOAD, &table));
}

static void open_walker(struct sampler *sampler, __u64 flags)
{
	struct pmutap_options options = { .flags = PMUTAP_F_TABLES | PMUTAP_F_MARK_CUT | flags };
	struct perf_event_attr attr = cpu_clock_attr(longer_if_debug(MSEC, 4));

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.exclude_kernel = 1;
	sampler_open_with(sampler, &attr, 0, -1, &options, PAGES);
}

static void run(struct sampler *sampler)
{
	ring_discard(&sampler->ring);
	event_enable(sampler->fd);
	spin_deep(DEPTH, longer_if_debug(5 * MSEC, 4));
	event_disable(sampler->fd);
}

/* The user frames of a sample in spin(), valid until the ring is next read. */
static struct frames chain_in_spin(struct sampler *sampler)
{
	run(sampler);
	for_each_sample(sampler, sample)
		if (IN_CODE(spin, sample.ip))
			return sample_frames(&sample, PERF_CONTEXT_USER);
	die("no sample");
}

static __u64 last_of(struct frames frames)
{
	return frames.ip[frames.nr - 1];
}

/* The first samples only have the process's mappings looked up. */
static struct pmutap_wanted want_own_table(struct sampler *sampler)
{
	struct pmutap_wanted wanted = { .size = sizeof(wanted) };
	struct stat program;

	must(stat(THIS_PROGRAM, &program));
	for (int patience = 10; patience; patience--) {
		run(sampler);
		sleep_ns(10 * MSEC);
		while (!ioctl(session_fd(), PMUTAP_IOC_TABLE_WANTED, &wanted))
			if (wanted.inode == program.st_ino)
				return wanted;
	}
	die("the module has not asked for this program's table");
}

TEST(a_missing_table_is_asked_for_and_marked)
{
	struct pmutap_wanted wanted;
	struct sampler sampler;
	struct frames frames;

	open_walker(&sampler, 0);
	EXPECT_EQ(0, event_poll(session_fd(), 0));
	wanted = want_own_table(&sampler);
	EXPECT_EQ(gettid(), wanted.tid);
	EXPECT_WITHIN(wanted.address, (uintptr_t)spin - (1 << 20), (uintptr_t)spin + (1 << 20));

	frames = chain_in_spin(&sampler);
	EXPECT_EQ(DEPTH, FRAMES_IN_CODE(spin_deep, frames));
	EXPECT_EQ(PMUTAP_FRAME_CUT_TABLE, last_of(frames));
	EXPECT_EQ(POLLIN, event_poll(session_fd(), 1000));
	EXPECT_GT(event_stats(sampler.fd).cut_table, 0);
	EXPECT_EQ(0, event_stats(sampler.fd).stacks_copied);
}

TEST(a_table_serves_only_its_session)
{
	struct sampler first, second;
	__u64 key;

	open_walker(&first, 0);
	key = want_own_table(&first).key;
	ASSERT_EQ(0, load_errno(table_of(key, &outermost)));
	EXPECT_EQ(EEXIST, load_errno(table_of(key, &unknown)));

	session_end();
	open_walker(&second, 0);
	EXPECT_EQ(key, want_own_table(&second).key);
	ASSERT_EQ(0, load_errno(table_of(key, &unknown)));

	EXPECT_EQ(1, chain_in_spin(&first).nr);
	EXPECT_EQ(2, chain_in_spin(&second).nr);
	EXPECT_EQ(PMUTAP_FRAME_CUT_LOST, last_of(chain_in_spin(&second)));
	EXPECT_GT(event_stats(second.fd).cut_lost, 0);
}

TEST(a_partial_sample_has_the_rest_of_the_stack)
{
	const struct perf_event_header *record;
	const struct pmutap_stack_copy *copy;
	struct sampler sampler;
	const __u64 *frame;

	open_walker(&sampler, PMUTAP_F_COPY_STACKS);
	run(&sampler);
	do {
		record = ring_next_of(&sampler.ring, PMUTAP_RECORD_PARTIAL_SAMPLE);
		ASSERT_NE(NULL, record);
	} while (!IN_CODE(spin, *(const __u64 *)(record + 1)));

	copy = (const void *)record + record->size - sizeof(*copy);
	EXPECT_EQ(sizeof(*copy), copy->size);
	EXPECT_EQ(PMUTAP_COPY_INTERRUPTED, copy->flags);
	frame = (const void *)copy - copy->stack_size;
	EXPECT_EQ(PMUTAP_FRAME_CUT_TABLE, frame[-1]);
	EXPECT_TRUE(IN_CODE(spin, frame[-2]));
	ASSERT_LT(copy->registers[REG_FP] - copy->registers[REG_SP], copy->stack_size);
	frame += (copy->registers[REG_FP] - copy->registers[REG_SP]) / sizeof(*frame);
	EXPECT_TRUE(IN_CODE(spin_deep, frame[1]));
	EXPECT_GT(event_stats(sampler.fd).stacks_copied, 0);
}

TEST(bad_tables_are_refused)
{
	struct pmutap_table good = table_of(42, &outermost), bad;
	const __u32 falling[] = { 8, 8 };
	const __u16 choices[] = { 0, 0, 1 };

	EXPECT_EQ(EINVAL, load_errno(table_of(42, &(struct pmutap_rule){ PMUTAP_NR_RULE_KINDS })));
	EXPECT_EQ(EINVAL, load_errno(table_of(42, &(struct pmutap_rule){ .cfa_register = NR_REGISTERS })));
	EXPECT_EQ(EINVAL, load_errno(table_of(42, &(struct pmutap_rule){ .other_register = NR_REGISTERS })));
	EXPECT_EQ(EFAULT, load_errno(table_of(42, NULL)));
	bad = good;
	bad.choices = (uintptr_t)&choices[2];
	EXPECT_EQ(EINVAL, load_errno(bad));
	bad.nr_rows = 2;
	bad.offsets = (uintptr_t)falling;
	bad.choices = (uintptr_t)choices;
	EXPECT_EQ(EINVAL, load_errno(bad));
	bad.nr_rows = UINT32_MAX;
	EXPECT_EQ(ENOSPC, load_errno(bad));
	bad = good;
	bad.nr_rules = PMUTAP_MAX_RULES + 1;
	EXPECT_EQ(EINVAL, load_errno(bad));
	EXPECT_EQ(0, load_errno(good));
}

static bool table_bytes_fall_to(__u64 bytes)
{
	for (int patience = 1000; patience && module_info().table_bytes != bytes; patience--)
		sleep_ns(10 * MSEC);
	return module_info().table_bytes == bytes;
}

TEST(tables_are_charged_and_freed_when_unused)
{
	struct sampler sampler;
	__u64 key, before;

	open_walker(&sampler, 0);
	key = want_own_table(&sampler).key;
	before = module_info().table_bytes;
	ASSERT_EQ(0, load_errno(table_of(key, &outermost)));
	EXPECT_EQ(before + page_size(), module_info().table_bytes);

	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(0, ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE));
		EXPECT_EQ(1, chain_in_spin(&sampler).nr);
	}
	EXPECT_EQ(0, ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE));
	EXPECT_EQ(1, ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE));
	EXPECT_TRUE(table_bytes_fall_to(before));
	EXPECT_EQ(PMUTAP_FRAME_CUT_TABLE, last_of(chain_in_spin(&sampler)));

	sampler_close(&sampler);
	session_end();
	EXPECT_TRUE(table_bytes_fall_to(0));
}

static void fill_the_limit(void *unused)
{
	__u64 key = 42, room;

	become_user(PLAIN_UID);
	must(ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE));
	room = module_info().max_table_bytes - module_info().table_bytes;
	while (!load_errno(table_of(key, &outermost)))
		key++;
	if (errno != ENOSPC || key - 42 != room / page_size())
		die("%llu tables, and then %m", key - 42);
	/* Saying that none can be had is still possible. */
	must(-load_errno((struct pmutap_table){ sizeof(struct pmutap_table), sizeof(outermost), key }));
}

TEST(a_users_tables_have_a_limit)
{
	char usual[32];

	must(read_text(LIMIT, usual, sizeof(usual)));
	must(write_text(LIMIT, "1048576"));
	session_fd();
	run_in_child(fill_the_limit, NULL);
	must(write_text(LIMIT, usual));
}

FIXTURE(reach) {
};

FIXTURE_VARIANT(reach) {
	int capability;		/* the only one that the opener has */
	int offset;		/* from the stack pointer to the word that the table reads */
	bool reached;
};

FIXTURE_VARIANT_ADD(reach, as_far_as_a_copy) { CAP_PERFMON, PMUTAP_TABLE_REACH - 8, true };
FIXTURE_VARIANT_ADD(reach, no_further) { CAP_PERFMON, PMUTAP_TABLE_REACH, false };
FIXTURE_VARIANT_ADD(reach, unless_it_may_ptrace) { CAP_SYS_PTRACE, PMUTAP_TABLE_REACH, true };
FIXTURE_VARIANT_ADD(reach, or_is_the_task_itself) { CAP_NET_ADMIN, PMUTAP_TABLE_REACH, true };

FIXTURE_SETUP(reach)
{
}

FIXTURE_TEARDOWN(reach)
{
}

TEST_F(reach, of_a_table)
{
	struct pmutap_rule rule = {
		.kind = PMUTAP_RULE_CFA, .cfa_register = REG_SP, .cfa_offset = variant->offset + 8,
		.ra_offset = -8,
	};
	__u64 secrets[2 * PMUTAP_TABLE_REACH / sizeof(__u64)];
	const __u64 secret = 0x123456;
	struct sampler sampler;

	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		secrets[i] = secret;
	asm volatile("" : : "r" (secrets) : "memory");
	session_fd();
	become_user_with(variant->capability);
	open_walker(&sampler, 0);
	ASSERT_EQ(0, load_errno(table_of(want_own_table(&sampler).key, &rule)));
	EXPECT_EQ(variant->reached ? secret : PMUTAP_FRAME_CUT_REACH, chain_in_spin(&sampler).ip[1]);
	asm volatile("" : : "r" (secrets) : "memory");
}

static void hide_and_sleep(void *hide)
{
	must(prctl(PR_SET_DUMPABLE, !hide));
	body_sleep_forever(NULL);
}

/* Whether a plain user's wall clock asks for a table, for a child that is asleep. */
static bool scan_asks(bool hidden)
{
	struct pmutap_options options = { .clock = PMUTAP_CLOCK_WALL, .flags = PMUTAP_F_TABLES };
	struct perf_event_attr attr = cpu_clock_attr(10 * MSEC);
	struct pmutap_wanted wanted = { .size = sizeof(wanted) };
	struct child child;
	int fd;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.exclude_kernel = 1;
	child_fork(&child, hide_and_sleep, hidden ? &child : NULL);
	fd = event_open_with(&attr, child.pid, -1, &options);
	child_release(&child);
	sleep_ns(longer_if_debug(50 * MSEC, 4));
	event_enable(fd);
	event_disable(fd);
	close(fd);
	child_kill(&child);
	return !ioctl(session_fd(), PMUTAP_IOC_TABLE_WANTED, &wanted);
}

TEST(nothing_is_asked_for_a_task_that_may_not_be_seen)
{
	session_fd();
	become_user(PLAIN_UID);
	EXPECT_FALSE(scan_asks(true));
	EXPECT_TRUE(scan_asks(false));
}

/* The same code from another file takes the place of ours. */
TEST(a_new_mapping_replaces_what_it_overlaps)
{
	char *page = (char *)((uintptr_t)spin & -page_size());
	int other = must(memfd_create("code", 0));
	struct sampler sampler;

	open_walker(&sampler, 0);
	ASSERT_EQ(0, load_errno(table_of(want_own_table(&sampler).key, &unknown)));
	EXPECT_EQ(PMUTAP_FRAME_CUT_LOST, last_of(chain_in_spin(&sampler)));

	ASSERT_EQ(2 * page_size(), write(other, page, 2 * page_size()));
	ASSERT_EQ(page, mmap(page, 2 * page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			     other, 0));
	EXPECT_EQ(PMUTAP_FRAME_CUT_TABLE, last_of(chain_in_spin(&sampler)));
}

TEST_HARNESS_MAIN
