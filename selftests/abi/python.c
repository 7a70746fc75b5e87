// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.12,latest,rt,debug
/* PMUTAP_F_PYTHON, through the ABI.  The "interpreter" is a few structures in this program. */
#include <linux/capability.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "harness.h"

#define DEPTH		3
#define FIRST_LINE	42
#define ASCII_COMPACT	(1 | 8 | 16)
#define NONSENSE_ROUNDS	40

struct text {
	__u64 size, hash, state;
	char data[16];
};

struct code {
	const void *type;
	struct text *name, *file, *lines;
	__u64 first_line;
	char instructions[64];
};

struct frame {
	struct frame *previous;
	struct code *code;
	char *position;
	__u64 mark;
};

struct state {
	struct state *next;
	pthread_t id;
	struct frame *frame;
};

/* All in one place, so that nonsense can lead anywhere in it. */
static struct world {
	struct world *interpreters, *next;
	struct state *threads;
	struct state *holder;
	__u64 locked;
	struct state state;
	struct frame frames[DEPTH];
	struct code code;
	struct text name, file, lines;
	char type;
} world;

static void make_world(void)
{
	world = (struct world){
		&world, NULL, &world.state, &world.state, 1, { NULL, pthread_self(), world.frames },
		.code = { &world.type, &world.name, &world.file, &world.lines, FIRST_LINE },
		.name = { 4, 1, ASCII_COMPACT, "work" }, .file = { 4, 2, ASCII_COMPACT, "a.py" },
		.lines = { 2, .data = "\1\2" },
	};
	for (int i = 0; i < DEPTH; i++)
		world.frames[i] = (struct frame){
			i + 1 < DEPTH ? &world.frames[i + 1] : NULL, &world.code, world.code.instructions + 2 * i, i > 0,
		};
}

static struct pmutap_python_layout layout_of(const struct pmutap_wanted *wanted)
{
	uintptr_t start = getauxval(AT_PHDR) - sizeof(Elf64_Ehdr);
	uintptr_t anchor = (uintptr_t)spin;

	return (struct pmutap_python_layout){
		sizeof(struct pmutap_python_layout), 7, wanted->key, anchor - start,
		(uintptr_t)&world - anchor, (uintptr_t)&world.type - anchor, PMUTAP_LAYOUT_ONE_GIL,
		.interpreter_next = offsetof(struct world, next),
		.interpreter_threads = offsetof(struct world, threads),
		.gil = offsetof(struct world, holder), .gil_locked = sizeof(world.holder),
		.thread_id = offsetof(struct state, id), .thread_frame = offsetof(struct state, frame),
		.frame_code = offsetof(struct frame, code), .frame_position = offsetof(struct frame, position),
		.frame_mark = offsetof(struct frame, mark), .least_mark = 1,
		.code_name = offsetof(struct code, name), .code_file = offsetof(struct code, file),
		.code_lines = offsetof(struct code, lines), .code_first_line = offsetof(struct code, first_line),
		.code_instructions = offsetof(struct code, instructions),
		.string_hash = offsetof(struct text, hash), .string_state = offsetof(struct text, state),
		.bytes_data = offsetof(struct text, data), .string_ascii = offsetof(struct text, data),
	};
}

FIXTURE(python) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct sampler sampler;
	struct pmutap_python_layout layout;
};

static void run(struct sampler *sampler)
{
	ring_discard(&sampler->ring);
	event_enable(sampler->fd);
	spin(longer_if_debug(3 * MSEC, 4));
	event_disable(sampler->fd);
}

static int load_errno(const struct pmutap_python_layout *layout)
{
	return errno_of(ioctl(session_fd(), PMUTAP_IOC_PYTHON_LOAD, layout));
}

FIXTURE_SETUP(python)
{
	struct pmutap_wanted wanted = { .size = sizeof(wanted) };
	struct stat program;

	REQUIRE_MODULE();
	make_world();
	self->attr = cpu_clock_attr(longer_if_debug(MSEC, 4));
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	self->attr.exclude_kernel = 1;
	self->options.flags = PMUTAP_F_TABLES | PMUTAP_F_PYTHON;
	sampler_open_with(&self->sampler, &self->attr, 0, -1, &self->options, RING_PAGES);

	must(stat(THIS_PROGRAM, &program));
	for (int patience = 10; patience && wanted.inode != program.st_ino; patience--) {
		run(&self->sampler);
		sleep_ns(10 * MSEC);
		while (wanted.inode != program.st_ino && !ioctl(session_fd(), PMUTAP_IOC_TABLE_WANTED, &wanted))
			;
	}
	self->layout = layout_of(&wanted);
}

FIXTURE_TEARDOWN(python)
{
}

/* The frames of the next sample that has any, or NULL. */
static const struct pmutap_python_frame *next_frames(struct sampler *sampler, struct pmutap_python_stack *stack)
{
	const struct perf_event_header *record;

	while ((record = ring_next_of(&sampler->ring, PERF_RECORD_SAMPLE))) {
		const struct pmutap_python_stack *end = (const void *)record + record->size - sizeof(*stack);

		if (record->misc & PMUTAP_RECORD_MISC_PYTHON) {
			*stack = *end;
			return (const struct pmutap_python_frame *)end - stack->nr_frames;
		}
	}
	return NULL;
}

static __u64 queue[PMUTAP_PYTHON_QUEUE / sizeof(__u64)];

static int read_queue(void)
{
	struct pmutap_python_read read = { sizeof(read), sizeof(queue), (uintptr_t)queue };

	return must(ioctl(session_fd(), PMUTAP_IOC_PYTHON_READ, &read));
}

TEST_F(python, frames_come_once_the_layout_is_loaded_and_their_code_is_described_once)
{
	const struct pmutap_python_code *code = (const void *)queue;
	const struct pmutap_python_frame *frames;
	struct pmutap_python_stack stack;

	run(&self->sampler);
	EXPECT_EQ(NULL, next_frames(&self->sampler, &stack));
	ASSERT_EQ(0, load_errno(&self->layout));
	EXPECT_EQ(EEXIST, load_errno(&self->layout));

	run(&self->sampler);
	frames = next_frames(&self->sampler, &stack);
	ASSERT_NE(NULL, frames);
	ASSERT_EQ(DEPTH, stack.nr_frames);
	EXPECT_EQ(PMUTAP_PYTHON_HOLDS_GIL, stack.flags);
	EXPECT_EQ(sizeof(*code) + 16, read_queue());
	for (int i = 0; i < DEPTH; i++) {
		EXPECT_EQ(code->id, frames[i].code);
		EXPECT_EQ(2 * i, frames[i].position);
		EXPECT_EQ(i > 0 ? PMUTAP_PYTHON_ENTERED : 0, frames[i].flags);
	}
	EXPECT_EQ(7, code->version);
	EXPECT_EQ(FIRST_LINE, code->first_line);
	EXPECT_EQ(0, memcmp(code + 1, "worka.py\1\2\0\0\0\0\0", 16));

	run(&self->sampler);
	EXPECT_EQ(0, read_queue());
	must(ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE));
	run(&self->sampler);
	EXPECT_EQ(sizeof(*code) + 16, read_queue());
}

TEST_F(python, a_circle_of_frames_is_too_deep_and_a_loose_or_wild_one_unreadable)
{
	struct pmutap_python_stack stack;

	ASSERT_EQ(0, load_errno(&self->layout));
	world.locked = 0;
	world.frames[DEPTH - 1].previous = world.frames;
	run(&self->sampler);
	ASSERT_NE(NULL, next_frames(&self->sampler, &stack));
	EXPECT_EQ(127, stack.nr_frames);
	EXPECT_EQ(PMUTAP_PYTHON_TOO_DEEP, stack.flags);

	world.frames[0].previous = NULL;
	run(&self->sampler);
	ASSERT_NE(NULL, next_frames(&self->sampler, &stack));
	EXPECT_EQ(PMUTAP_PYTHON_UNREADABLE, stack.flags);
	world.frames[0].previous = world.frames + 1;

	/* The kernel's own text. */
	world.frames[DEPTH - 1].previous = (void *)0xffffffff81000000;
	run(&self->sampler);
	ASSERT_NE(NULL, next_frames(&self->sampler, &stack));
	EXPECT_EQ(DEPTH, stack.nr_frames);
	EXPECT_EQ(PMUTAP_PYTHON_UNREADABLE, stack.flags);
}

TEST_F(python, one_sample_describes_only_so_many_code_objects)
{
	static struct frame frames[100];
	static struct code codes[100];
	struct pmutap_python_stack stack;

	for (int i = 0; i < 100; i++) {
		codes[i] = world.code;
		frames[i] = (struct frame){ i ? &frames[i - 1] : NULL, &codes[i], codes[i].instructions, !i };
	}
	world.state.frame = &frames[99];
	ASSERT_EQ(0, load_errno(&self->layout));
	for (int described = 64; described; described = described == 64 ? 36 : 0) {
		ring_discard(&self->sampler.ring);
		must(ioctl(self->sampler.fd, PERF_EVENT_IOC_REFRESH, 1));
		while (!next_frames(&self->sampler, &stack))
			spin(MSEC);
		EXPECT_EQ(100, stack.nr_frames);
		EXPECT_EQ(described * (sizeof(struct pmutap_python_code) + 16), read_queue());
	}
}

TEST_F(python, a_long_list_of_threads_is_seldom_searched)
{
	static struct state others[1000];
	struct pmutap_python_stack stack;
	int found = 0;

	for (int i = 0; i < 1000; i++)
		others[i].next = i ? &others[i - 1] : &world.state;
	world.threads = &others[999];
	ASSERT_EQ(0, load_errno(&self->layout));
	pin_to_cpu(0);
	sleep_ns(200 * MSEC);
	run(&self->sampler);
	while (next_frames(&self->sampler, &stack))
		found++;
	/* No pthread key leads to this thread's state, so there is no hint. */
	EXPECT_EQ(1, found);
}

/* A scan of the wall clock reads the same memory from outside, while this thread sleeps. */
TEST_F(python, nonsense_harms_nothing)
{
	unsigned int seed = 1, with_frames = 0;
	struct pmutap_python_stack stack;
	__u64 *words = (__u64 *)&world;
	struct sampler wall;

	ASSERT_EQ(0, load_errno(&self->layout));
	self->options.clock = PMUTAP_CLOCK_WALL;
	sampler_open_with(&wall, &self->attr, 0, -1, &self->options, RING_PAGES);
	for (int round = 0; round < NONSENSE_ROUNDS; round++) {
		make_world();
		for (int i = 0; i < 3; i++) {
			__u64 values[] = { (uintptr_t)&world + rand_r(&seed) % sizeof(world), rand_r(&seed), -1ULL, 0 };

			words[rand_r(&seed) % (sizeof(world) / sizeof(*words))] = values[rand_r(&seed) % 4];
		}
		run(&self->sampler);
		with_frames += !!next_frames(&self->sampler, &stack);
		ring_discard(&wall.ring);
		event_enable(wall.fd);
		sleep_ns(self->attr.sample_period * 3);
		event_disable(wall.fd);
		with_frames += !!next_frames(&wall, &stack);
		must(ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE));
		read_queue();
	}
	EXPECT_WITHIN(with_frames, NONSENSE_ROUNDS / 2, 2 * NONSENSE_ROUNDS - 2);
}

TEST_F(python, mistakes_and_too_many_interpreters_are_refused)
{
	struct pmutap_python_read read = { sizeof(read), PMUTAP_PYTHON_QUEUE - 1, (uintptr_t)queue };

	EXPECT_EQ(EINVAL, errno_of(ioctl(session_fd(), PMUTAP_IOC_PYTHON_READ, &read)));
	self->options.flags = PMUTAP_F_PYTHON;
	EXPECT_EQ(EINVAL, open_errno(&self->attr, 0, -1, &self->options));
	self->layout.flags = ~0U;
	EXPECT_EQ(EINVAL, load_errno(&self->layout));
	self->layout.flags = 0;
	for (self->layout.key = 1; self->layout.key <= PMUTAP_MAX_PYTHONS; self->layout.key++)
		EXPECT_EQ(0, load_errno(&self->layout));
	EXPECT_EQ(ENOSPC, load_errno(&self->layout));
}

TEST_F(python, it_takes_the_right_to_read_memory)
{
	become_user_with(CAP_PERFMON);
	EXPECT_EQ(EPERM, open_errno(&self->attr, -1, 0, &self->options));
	self->options.flags = PMUTAP_F_TABLES;
	EXPECT_EQ(0, open_errno(&self->attr, -1, 0, &self->options));
}

TEST_HARNESS_MAIN
