// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12,latest
/* The records that are not samples. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "client.h"

#define ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static struct sampler sampler;

/* Follow a task, or with -1 a CPU, with a dummy event that has some attributes set. */
#define TRACK(pid, changes...) ({						\
	struct perf_event_attr a = software_attr(PERF_COUNT_SW_DUMMY);		\
	a.disabled = 0;								\
	a.sample_id_all = 1;							\
	a.sample_type = ID_FIELDS;						\
	a.use_clockid = 1;							\
	a.clockid = CLOCK_MONOTONIC;						\
	changes;								\
	if (sampler.ring.page)							\
		sampler_close(&sampler);					\
	sampler_open(&sampler, &a, pid, 0);					\
})

static long long hash(const char *text)
{
	unsigned long long sum = 0;

	while (*text)
		sum = sum * 131 + *text++;
	return sum;
}

CLIENT(sample_id_all)
{
	const struct comm_record *record;
	__u64 before = now_ns();
	struct sample id;

	TRACK(0, a.comm = 1);
	must(prctl(PR_SET_NAME, "renamed"));
	record = expect_record(&sampler, PERF_RECORD_COMM, &id);
	SAME(record->header.size);
	IS(record->header.misc, 0);
	IS(record->pid, getpid());
	IS(strcmp(record->comm, "renamed"), 0);
	IS(id.pid, getpid());
	IS(id.tid, gettid());
	BETWEEN(id.time, before, now_ns());
	IS(id.id, event_id(sampler.fd));
	IS(id.stream_id, id.id);
	IS(id.identifier, id.id);
	IS(id.cpu, 0);

	TRACK(0, a.comm = 1, a.sample_id_all = 0);
	must(prctl(PR_SET_NAME, "fifteen letters"));
	record = expect_record(&sampler, PERF_RECORD_COMM, NULL);
	IS(record->header.size, sizeof(*record) + 16);

	event_disable(sampler.fd);
	must(prctl(PR_SET_NAME, "unseen"));
	IS(ring_pending(&sampler.ring), 0);
}

static void note_task_record(const struct task_record *record, pid_t child)
{
	IS(record->pid, child);
	IS(record->tid, child);
	IS(record->ppid, getpid());
	IS(record->ptid, gettid());
	BETWEEN(record->time, now_ns() - SEC, now_ns());
}

static void note_mmap2_record(const struct mmap2_record *record)
{
	note_case("%s", record->filename);
	SAME(hash(record->filename));
	SAME(record->len);
	SAME(record->maj);
	SAME(record->min);
	SAME(record->ino);
	SAME(record->ino_generation);
	SAME(record->prot);
	SAME(record->flags);
	/* Anonymous memory has its own address here. */
	if (record->ino)
		SAME(record->pgoff);
}

/* Every record of a child's life, in order. */
CLIENT(fork_exec_and_exit)
{
	const struct perf_event_header *header;
	struct child child;
	struct sample id;
	int records = 0;

	TRACK(0, a.inherit = 1, a.task = 1, a.comm = 1, a.comm_exec = 1, a.mmap = 1, a.mmap2 = 1);
	child_fork(&child, body_exec_true, NULL);
	child_run(&child);
	while ((header = sampler_next_record(&sampler, &id))) {
		note_case("record %d", records++);
		SAME(header->type);
		SAME(header->misc);
		SAME(header->size);
		SAME(id.pid == (__u32)child.pid);
		if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT)
			note_task_record((const void *)header, child.pid);
		if (header->type == PERF_RECORD_MMAP2)
			note_mmap2_record((const void *)header);
	}
	/* FORK, COMM, the program, its loader, the vDSO, the C library, EXIT */
	BETWEEN(records, 7, 10);
}

static void *map_self(int protection, int flags)
{
	int fd = flags & MAP_ANONYMOUS ? -1 : must(open("/proc/self/exe", O_RDONLY));

	return (void *)must(mmap(NULL, 2 * page_size(), protection, flags, fd,
				 fd < 0 ? 0 : page_size()));
}

static void note_mapping(void *address)
{
	const struct mmap2_record *record = expect_record(&sampler, PERF_RECORD_MMAP2, NULL);

	SAME(record->header.misc);
	SAME(record->header.size);
	IS(record->pid, getpid());
	IS(record->addr, (uintptr_t)address);
	note_mmap2_record(record);
}

CLIENT(code_mappings)
{
	void *data;

	TRACK(0, a.mmap = 1, a.mmap2 = 1);
	data = map_self(PROT_READ, MAP_SHARED);
	IS(ring_pending(&sampler.ring), 0);
	note_mapping(map_self(PROT_READ | PROT_EXEC, MAP_PRIVATE));
	note_mapping(map_self(PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS));

	/* As a JIT compiler does it. */
	must(mprotect(data, page_size(), PROT_READ | PROT_EXEC));
	note_mapping(data);
}

CLIENT(data_mappings)
{
	const struct mmap2_record *record;

	TRACK(0, a.mmap_data = 1, a.mmap2 = 1);
	ring_discard(&sampler.ring);
	note_mapping(map_self(PROT_READ, MAP_SHARED));
	note_mapping(map_self(PROT_READ, MAP_PRIVATE | MAP_LOCKED));

	must(sbrk(16 * page_size()));
	record = expect_record(&sampler, PERF_RECORD_MMAP2, NULL);
	IS(record->header.misc, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA);
	SAME(hash(record->filename));
}

CLIENT(the_old_mmap_record)
{
	const struct {
		struct perf_event_header header;
		__u32 pid, tid;
		__u64 addr, len, pgoff;
		char filename[];
	} *record;
	void *address;

	TRACK(0, a.mmap = 1);
	address = map_self(PROT_READ | PROT_EXEC, MAP_PRIVATE);
	record = expect_record(&sampler, PERF_RECORD_MMAP, NULL);
	SAME(record->header.misc);
	SAME(record->header.size);
	IS(record->tid, gettid());
	IS(record->addr, (uintptr_t)address);
	IS(record->len, 2 * page_size());
	IS(record->pgoff, page_size());
	SAME(hash(record->filename));
}

CLIENT(build_ids)
{
	const struct mmap2_record *record;
	const __u8 *build_id;

	TRACK(0, a.mmap = 1, a.mmap2 = 1, a.build_id = 1);
	map_self(PROT_READ | PROT_EXEC, MAP_PRIVATE);
	record = expect_record(&sampler, PERF_RECORD_MMAP2, NULL);
	IS(record->header.misc, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
	/* Its size, three reserved bytes and the id lie over the device and the inode. */
	build_id = (const __u8 *)&record->maj;
	IS(build_id[0], 20);
	for (int i = 1; i < 24; i++)
		SAME(build_id[i]);

	map_self(PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS);
	record = expect_record(&sampler, PERF_RECORD_MMAP2, NULL);
	IS(record->header.misc, PERF_RECORD_MISC_USER);
}

#define CGROUPS	"/sys/fs/cgroup"

static __u64 inode_of(const char *path)
{
	struct stat status;

	must(stat(path, &status));
	return status.st_ino;
}

static void expect_samples_in(const char *cgroup)
{
	struct perf_event_attr attr = best_attr(PERIOD);
	struct sampler samples;

	IS(shell("echo %d >%s/cgroup.procs", getpid(), cgroup), 0);
	attr.sample_type |= PERF_SAMPLE_CGROUP | PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = 1;
	sampler_open(&samples, &attr, 0, -1);
	take_samples(samples.fd, 3);
	for_each_sample(&samples, sample)
		IS(sample.cgroup, inode_of(cgroup));
	IS(samples.samples, 3);
	sampler_close(&samples);
}

/* A cgroup's id is the number of its directory's inode. */
CLIENT(cgroups)
{
	const struct cgroup_record *record;
	struct sample id;

	/* perf's controller reaches new cgroups only once some other has been enabled. */
	must(write_text(CGROUPS "/cgroup.subtree_control", "+pids"));
	TRACK(0, a.cgroup = 1);
	must(mkdir(CGROUPS "/made", 0755));
	record = expect_record(&sampler, PERF_RECORD_CGROUP, &id);
	SAME(record->header.size);
	SAME(record->header.misc);
	IS(record->id, inode_of(CGROUPS "/made"));
	IS(strcmp(record->path, "/made"), 0);
	IS(id.pid, getpid());

	expect_samples_in(CGROUPS "/made");
	expect_samples_in(CGROUPS);
	must(rmdir(CGROUPS "/made"));
}

static __u64 expect_ksymbol(__u16 flags)
{
	const struct ksymbol_record *record = expect_record(&sampler, PERF_RECORD_KSYMBOL, NULL);

	SAME(record->header.size);
	SAME(record->header.misc);
	SAME(record->len);
	SAME(hash(record->name));
	IS(record->type, PERF_RECORD_KSYMBOL_TYPE_BPF);
	IS(record->flags, flags);
	IS(strcmp(record->name + strlen("bpf_prog_0123456789abcdef"), "_does_nothing"), 0);
	HOLDS(is_kernel_address(record->addr));
	return record->addr;
}

CLIENT(bpf_programs)
{
	__u64 address;
	int program;

	TRACK(0, a.ksymbol = 1);
	program = load_bpf_program("does_nothing");
	address = expect_ksymbol(0);
	close(program);
	HOLDS(expect_ksymbol(PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) == address);
}

static void expect_switch(__u16 misc)
{
	struct sample id;
	const struct perf_event_header *header = expect_record(&sampler, PERF_RECORD_SWITCH, &id);

	IS(header->misc, misc);
	IS(id.tid, gettid());
	SAME(header->size);
}

CLIENT(switches_of_a_task)
{
	struct child rival;

	/* Between real-time tasks of one priority, the CPU changes hands only when asked. */
	set_fifo_priority(50);
	TRACK(0, a.context_switch = 1);
	ring_discard(&sampler.ring);
	sleep_ns(MSEC);
	expect_switch(PERF_RECORD_MISC_SWITCH_OUT);
	expect_switch(0);

	child_fork(&rival, body_spin, NULL);
	ring_discard(&sampler.ring);
	sched_yield();
	expect_switch(PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	expect_switch(0);
	child_run(&rival);
}

/* Each record is due a wake-up, which must not itself cause a switch. */
CLIENT(wakeups_for_nobody_cause_no_switches)
{
	int switches = 0;

	TRACK(0, a.context_switch = 1, a.watermark = 1, a.wakeup_watermark = 1);
	IS(poll_events(sampler.fd) & ~POLLIN, 0);
	spin(10 * PERIOD);
	event_disable(sampler.fd);
	while (ring_next(&sampler.ring))
		switches++;
	BETWEEN(switches, 0, 12);
}

static void expect_cpu_switch(bool out, pid_t task, pid_t other)
{
	const struct {
		struct perf_event_header header;
		__u32 pid, tid;
	} *record;
	struct sample id;

	record = expect_record(&sampler, PERF_RECORD_SWITCH_CPU_WIDE, &id);
	IS(!!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT), out);
	SAME(record->header.misc);
	SAME(record->header.size);
	IS(id.tid, task);
	IS(record->pid, other);
	IS(record->tid, other);
}

CLIENT(switches_of_a_cpu)
{
	struct child rival;

	set_fifo_priority(99);
	child_fork(&rival, body_spin, NULL);
	wait_until_asleep(rival.pid);
	TRACK(-1, a.context_switch = 1);
	child_release(&rival);
	ring_discard(&sampler.ring);
	sched_yield();
	expect_cpu_switch(true, getpid(), rival.pid);
	expect_cpu_switch(false, rival.pid, getpid());
	child_join(&rival);
}

static void note_throttle(const struct throttle_record *record)
{
	SAME(record->header.misc);
	SAME(record->header.size);
	IS(record->id, event_id(sampler.fd));
	IS(record->stream_id, record->id);
	BETWEEN(record->time, now_ns() - SEC, now_ns());
}

/* The kernel throttles by the rate and the module by the cost; these samples break both. */
CLIENT(throttling)
{
	struct perf_event_attr attr = best_attr(10000);
	const struct perf_event_header *header;
	char stack[32768];
	__u64 end = now_ns() + SEC;
	struct sample sample;

	memset(stack, 1, sizeof(stack));
	asm volatile("" : : "r" (stack) : "memory");
	if (default_backend() == ON_PERF)
		must(write_text("/proc/sys/kernel/perf_event_max_sample_rate", "1000"));
	attr.sample_type |= PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CALLCHAIN;
	attr.sample_stack_user = sizeof(stack);
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	sampler_open_with(&sampler, &attr, 0, -1, NULL, 1024);
	while (!sampler.unthrottles && now_ns() < end) {
		event_enable(sampler.fd);
		spin_deep(100, 100 * USEC);
		event_disable(sampler.fd);
		while (!sampler.unthrottles && (header = sampler_next_record(&sampler, &sample))) {
			if (header->type == PERF_RECORD_THROTTLE && sampler.throttles == 1)
				note_throttle((const void *)header);
			if (header->type == PERF_RECORD_UNTHROTTLE)
				note_throttle((const void *)header);
		}
	}
	HOLDS(sampler.throttles > 0);
	IS(sampler.unthrottles, 1);
	HOLDS(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
