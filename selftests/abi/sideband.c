// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,debug,rt,16k
/* The records that give samples their names: COMM, MMAP2, FORK and EXIT. */
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/harness.h"

FIXTURE(sideband) {
	struct perf_event_attr attr;
	struct sampler sampler;
	/* The sample id of the record that was read last. */
	struct sample id;
};

FIXTURE_SETUP(sideband)
{
	pin_to_cpu(0);
	self->attr = dummy_attr();
	self->attr.disabled = 0;
	self->attr.sample_id_all = 1;
	self->attr.sample_type |= PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
}

FIXTURE_TEARDOWN(sideband)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

static const void *next(FIXTURE_DATA(sideband) * const self, __u32 type)
{
	const struct perf_event_header *header = sampler_next_record(&self->sampler, &self->id);

	if (!header || header->type != type)
		die("expected a record of type %u, found %d", type, header ? (int)header->type : -1);
	return header;
}

static void *map_code(int fd, size_t pages, size_t offset)
{
	return (void *)must(mmap(NULL, pages * page_size(), PROT_READ | PROT_EXEC,
				 MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd,
				 offset * page_size()));
}

static void cause_every_record(void)
{
	must(prctl(PR_SET_NAME, "renamed"));
	map_code(-1, 1, 0);
	run_in_child(body_spin, INSTRUCTIONS(100));
}

TEST_F(sideband, nothing_unless_asked_and_enabled)
{
	struct sampler disabled;

	sampler_open(&self->sampler, &self->attr, 0, -1);
	self->attr.comm = 1;
	self->attr.mmap = 1;
	self->attr.task = 1;
	self->attr.disabled = 1;
	sampler_open(&disabled, &self->attr, 0, -1);
	cause_every_record();
	EXPECT_EQ(0, ring_head(&self->sampler.ring));
	EXPECT_EQ(0, ring_head(&disabled.ring));
}

TEST_F(sideband, comm_for_names_of_every_length)
{
	self->attr.comm = 1;
	sampler_open(&self->sampler, &self->attr, 0, -1);

	for (size_t length = 1; length <= 15; length++) {
		const char *name = "\t<a b\"c\xc3\xa9/e\nfgh" + 15 - length;
		const struct comm_record *comm;

		must(prctl(PR_SET_NAME, name));
		comm = next(self, PERF_RECORD_COMM);
		EXPECT_STREQ(name, comm->comm);
		EXPECT_EQ(sizeof(*comm) + (length / 8 + 1) * 8 + 32, comm->header.size);
		EXPECT_EQ(0, comm->header.misc & PERF_RECORD_MISC_COMM_EXEC);
		EXPECT_EQ(getpid(), (pid_t)comm->pid);
		EXPECT_EQ(gettid(), (pid_t)comm->tid);
		EXPECT_EQ(gettid(), (pid_t)self->id.tid);
		EXPECT_EQ(event_id(self->sampler.fd), self->id.identifier);
		EXPECT_NE(0, self->id.time);
	}
}

TEST_F(sideband, comm_names_the_thread_that_was_renamed)
{
	const struct comm_record *comm;
	struct thread thread;

	thread_start(&thread, body_sleep_forever, NULL);
	self->attr.comm = 1;
	sampler_open(&self->sampler, &self->attr, -1, 0);
	ASSERT_EQ(0, pthread_setname_np(thread.handle, "by another"));
	do
		comm = (const void *)ring_next_of(&self->sampler.ring, PERF_RECORD_COMM);
	while (comm && (pid_t)comm->pid != getpid());
	ASSERT_NE(NULL, comm);
	EXPECT_EQ(thread.tid, (pid_t)comm->tid);
	EXPECT_STREQ("by another", comm->comm);
}

TEST_F(sideband, mmap2_describes_a_file)
{
	int file = must(open(THIS_PROGRAM, O_RDONLY));
	const struct mmap2_record *map;
	char path[PATH_MAX];
	struct stat status;
	void *address;

	must(fstat(file, &status));
	ASSERT_NE(NULL, realpath(THIS_PROGRAM, path));
	self->attr.mmap = 1;
	self->attr.mmap2 = 1;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	address = map_code(file, 2, 1);

	map = next(self, PERF_RECORD_MMAP2);
	EXPECT_EQ(PERF_RECORD_MISC_USER, map->header.misc);
	EXPECT_EQ(getpid(), (pid_t)map->pid);
	EXPECT_EQ((uintptr_t)address, map->addr);
	EXPECT_EQ(2 * page_size(), map->len);
	EXPECT_EQ(page_size(), map->pgoff);
	EXPECT_EQ(status.st_dev, makedev(map->maj, map->min));
	EXPECT_EQ(status.st_ino, map->ino);
	EXPECT_EQ(PROT_READ | PROT_EXEC, map->prot);
	EXPECT_EQ(MAP_PRIVATE, map->flags);
	EXPECT_STREQ(path, map->filename);
}

TEST_F(sideband, mmap2_when_memory_becomes_code)
{
	const struct mmap2_record *map;
	void *address;

	self->attr.mmap = 1;
	self->attr.mmap2 = 1;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	address = (void *)must(mmap(NULL, page_size(), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	EXPECT_EQ(0, ring_head(&self->sampler.ring));

	must(mprotect(address, page_size(), PROT_READ | PROT_EXEC));
	map = next(self, PERF_RECORD_MMAP2);
	EXPECT_EQ((uintptr_t)address, map->addr);
	EXPECT_STREQ("//anon", map->filename);
}

TEST_F(sideband, mmap2_carries_a_long_path_of_a_deleted_file)
{
	char path[PATH_MAX] = "/tmp/sidebandXXXXXX";
	const struct mmap2_record *map;
	size_t top = strlen(path);
	int file;

	ASSERT_NE(NULL, mkdtemp(path));
	for (int depth = 0; depth < 15; depth++) {
		sprintf(path + strlen(path), "/%0200d", depth);
		must(mkdir(path, 0700));
	}
	strcat(path, "/code");
	file = must(open(path, O_RDWR | O_CREAT, 0700));
	ASSERT_EQ(0, shell("rm -r %.*s", (int)top, path));

	self->attr.mmap = 1;
	self->attr.mmap2 = 1;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	map_code(file, 1, 0);
	map = next(self, PERF_RECORD_MMAP2);
	EXPECT_STREQ(strcat(path, " (deleted)"), map->filename);
}

static const char *name_when_mapped(FIXTURE_DATA(sideband) * const self, int file)
{
	sampler_drain(&self->sampler);
	map_code(file, 1, 0);
	return ((const struct mmap2_record *)next(self, PERF_RECORD_MMAP2))->filename;
}

TEST_F(sideband, mmap2_names_files_as_their_task_sees_them)
{
	int file;

	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(mount("outer", "/tmp", "tmpfs", 0, NULL));
	must(mkdir("/tmp/jail", 0700));
	must(mkdir("/tmp/jail/lib", 0700));
	must(mount("covered", "/tmp/jail/lib", "tmpfs", 0, NULL));
	must(mount("inner", "/tmp/jail/lib", "tmpfs", 0, NULL));
	file = must(open("/tmp/jail/lib/code", O_RDWR | O_CREAT, 0700));

	self->attr.mmap = 1;
	self->attr.mmap2 = 1;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	EXPECT_STREQ("/tmp/jail/lib/code", name_when_mapped(self, file));
	EXPECT_STREQ("/memfd:jit (deleted)", name_when_mapped(self, must(memfd_create("jit", 0))));
	must(chroot("/tmp/jail"));
	EXPECT_STREQ("/lib/code", name_when_mapped(self, file));
}

TEST_F(sideband, fork_and_exit_of_a_process_and_a_thread)
{
	const struct task_record *task;
	struct thread thread;
	struct child child;
	__u64 born;

	self->attr.task = 1;
	self->attr.inherit = 1;
	sampler_open(&self->sampler, &self->attr, 0, 0);
	child_fork(&child, body_spin, INSTRUCTIONS(100));
	child_run(&child);
	thread_start(&thread, body_spin, INSTRUCTIONS(100));
	thread_join(&thread);

	task = next(self, PERF_RECORD_FORK);
	EXPECT_EQ(child.pid, (pid_t)task->pid);
	EXPECT_EQ(child.pid, (pid_t)task->tid);
	EXPECT_EQ(getpid(), (pid_t)task->ppid);
	EXPECT_EQ(gettid(), (pid_t)task->ptid);
	born = task->time;

	task = next(self, PERF_RECORD_EXIT);
	EXPECT_EQ(child.pid, (pid_t)task->tid);
	EXPECT_EQ(getpid(), (pid_t)task->ppid);
	EXPECT_GT(task->time, born);

	task = next(self, PERF_RECORD_FORK);
	EXPECT_EQ(getpid(), (pid_t)task->pid);
	EXPECT_EQ(thread.tid, (pid_t)task->tid);
	EXPECT_EQ(getpid(), (pid_t)task->ppid);

	task = next(self, PERF_RECORD_EXIT);
	EXPECT_EQ(thread.tid, (pid_t)task->tid);
	EXPECT_EQ(0, ring_pending(&self->sampler.ring));
}

TEST_F(sideband, enable_on_exec_sees_the_name_and_the_binary)
{
	const struct comm_record *comm;
	const struct mmap2_record *map;
	char path[PATH_MAX];
	struct child child;

	ASSERT_NE(NULL, realpath(THIS_PROGRAM, path));
	self->attr.disabled = 1;
	self->attr.enable_on_exec = 1;
	self->attr.comm = 1;
	self->attr.comm_exec = 1;
	self->attr.mmap = 1;
	self->attr.mmap2 = 1;
	child_fork(&child, body_exec_spin, INSTRUCTIONS(100));
	sampler_open(&self->sampler, &self->attr, child.pid, -1);
	child_run(&child);

	comm = next(self, PERF_RECORD_COMM);
	EXPECT_STREQ("exe", comm->comm);
	EXPECT_TRUE(comm->header.misc & PERF_RECORD_MISC_COMM_EXEC);
	map = next(self, PERF_RECORD_MMAP2);
	EXPECT_STREQ(path, map->filename);
	while (strcmp(map->filename, "[vdso]"))
		map = next(self, PERF_RECORD_MMAP2);
}

TEST_F(sideband, a_cpu_event_sees_each_short_lived_process)
{
	pid_t pids[100];

	self->attr.task = 1;
	sampler_open(&self->sampler, &self->attr, -1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		pids[i] = must(vfork());
		if (!pids[i])
			_exit(0);
		must(waitpid(pids[i], NULL, 0));
	}
	for (size_t i = 0; i < 2 * ARRAY_SIZE(pids);) {
		const struct task_record *task = (const void *)ring_next(&self->sampler.ring);

		ASSERT_NE(NULL, task);
		if ((pid_t)task->pid != pids[i / 2])
			continue;
		EXPECT_EQ(i++ % 2 ? PERF_RECORD_EXIT : PERF_RECORD_FORK, (int)task->header.type);
	}
}

TEST_F(sideband, records_that_find_no_room_are_counted)
{
	const __u64 renames = page_size() / 16;
	__u64 kept = 0;

	self->attr.comm = 1;
	sampler_open_with(&self->sampler, &self->attr, 0, -1, NULL, 1);
	for (__u64 i = 0; i < renames; i++)
		must(prctl(PR_SET_NAME, "again"));
	while (ring_next_of(&self->sampler.ring, PERF_RECORD_COMM))
		kept++;
	must(prctl(PR_SET_NAME, "last"));

	next(self, PERF_RECORD_LOST);
	EXPECT_EQ(renames - kept, self->sampler.lost);
	EXPECT_EQ(getpid(), (pid_t)self->id.pid);
	next(self, PERF_RECORD_COMM);
	if (default_backend() == ON_MODULE)
		EXPECT_EQ(renames - kept, event_stats(self->sampler.fd).records_lost);
}

TEST_HARNESS_MAIN
