// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.12
// guests: smp kernel=debug suite=extra
// guests: unclaimed+icount kernel=6.12
/*
 * Fail each of the module's own allocations and registrations in turn, as it
 * loads and as it opens each kind of event.  Whatever stayed registered would
 * crash the guest once the module has gone, and kmemleak finds the rest.
 */
#include <elf.h>
#include <regex.h>
#include <sys/stat.h>

#include "fault.h"

#define PARAMETERS	"/sys/module/fail_calls/parameters/"

/* Longer than an unused hook or NMI handler stays registered. */
#define LINGER		(150 * MSEC)

FIXTURE(calls) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	pid_t pid;
};

FIXTURE_SETUP(calls)
{
	REQUIRE_MODULE();
	if (access(PARAMETERS, F_OK)) {
		module_remove("pmutap");
		must(-module_try_insert("fail_calls", ""));
		must(-module_try_insert("pmutap", ""));
	}
	fail_nth_fd = must(open(PARAMETERS "nth", O_RDWR));
	self->attr = best_attr(10 * MSEC);
	self->attr.disabled = 0;
}

FIXTURE_TEARDOWN(calls)
{
	EXPECT_TRUE(events_alive_fall_to(0));
	EXPECT_TRUE(still_samples());
}

static bool names_a_call_that_can_fail(const char *name)
{
	regex_t pattern;
	bool matches;

	if (regcomp(&pattern, "alloc|(^|_)register|request|create|setup_state", REG_EXTENDED))
		die("bad pattern");
	matches = !regexec(&pattern, name, 0, NULL, 0);
	regfree(&pattern);
	/* That one is a table; and KASAN instruments alloca(). */
	return matches && strcmp(name, "kmalloc_caches") && !strstr(name, "asan");
}

/* Keeps the list in fail_calls.c from falling behind the module. */
TEST_F(calls, every_such_import_is_covered)
{
	int fd = module_open("pmutap"), found = 0;
	const Elf64_Shdr *sections, *table;
	const Elf64_Sym *symbol, *end;
	char covered[4096], word[128];
	const Elf64_Ehdr *head;
	struct stat status;
	const char *file;

	must(read_text(PARAMETERS "calls", covered, sizeof(covered)));
	must(fstat(fd, &status));
	file = (const char *)must(mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0));
	head = (const void *)file;
	sections = (const void *)(file + head->e_shoff);
	for (table = sections; table->sh_type != SHT_SYMTAB; table++)
		;

	end = (const void *)(file + table->sh_offset + table->sh_size);
	for (symbol = (const void *)(file + table->sh_offset); symbol < end; symbol++) {
		const char *name = file + sections[table->sh_link].sh_offset + symbol->st_name;

		if (symbol->st_shndx != SHN_UNDEF || !names_a_call_that_can_fail(name))
			continue;
		found++;
		snprintf(word, sizeof(word), " %s ", name);
		EXPECT_NE(NULL, strstr(covered, word))
			TH_LOG("%s is never made to fail", name);
	}
	EXPECT_GE(found, 10);
}

static int attempt_load(void *unused)
{
	return module_try_insert("pmutap", "");
}

static void undo_load(void *unused)
{
	module_remove("pmutap");
}

TEST_F(calls, loading)
{
	session_end();
	module_remove("pmutap");
	EXPECT_GE(fail_each_step(&(struct operation) { attempt_load, undo_load }), 15);
	ASSERT_EQ(0, attempt_load(NULL));
}

static int attempt_open(void *data)
{
	FIXTURE_DATA(calls) * const self = data;

	sleep_ns(LINGER);
	opened_fd = event_try(&self->attr, self->pid, 0, &self->options);
	return opened_fd < 0 ? -opened_fd : 0;
}

/* It needs every hook but those for migrations and cgroups. */
TEST_F(calls, opening_the_wall_clock_on_a_process)
{
	self->attr = cpu_clock_attr(10 * MSEC);
	self->attr.mmap = 1;
	self->options.clock = PMUTAP_CLOCK_WALL;
	self->options.flags = PMUTAP_F_PROCESS;
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 8);
}

TEST_F(calls, opening_as_a_plain_user)
{
	struct child child;

	session_fd();
	become_user(PLAIN_UID);
	child_fork(&child, body_sleep_forever, NULL);
	self->pid = child.pid;
	self->attr.exclude_kernel = 1;
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 7);
	child_kill(&child);
}

#ifdef __x86_64__
TEST_F(calls, opening_the_nmi_clock)
{
	static const unsigned long pacers = 0x3;

	self->attr = cpu_clock_attr(10 * MSEC);
	self->pid = -1;
	self->options.clock = PMUTAP_CLOCK_NMI;
	self->options.pacers = (uintptr_t)&pacers;
	self->options.pacers_size = sizeof(pacers);
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 4);
}
#endif

TEST_F(calls, mapping_a_ring)
{
	struct mapping mapping = { .fd = event_open(&self->attr, 0, -1) };

	EXPECT_GE(fail_each_step(&(struct operation) { attempt_map, undo_map, &mapping }), 7);
	close(mapping.fd);
}

/* One row has a table from kmalloc(), and more than a page of them one from vmalloc(). */
static int attempt_tables(void *unused)
{
	static const struct pmutap_rule rule;
	static __u32 offsets[4096];
	static const __u16 choices[4096];
	struct pmutap_table table = {
		sizeof(table), sizeof(rule), 0, 1, 1,
		(uintptr_t)offsets, (uintptr_t)choices, (uintptr_t)&rule,
	};
	int device = open(PMUTAP_DEVICE, O_RDWR), error = errno_of(device);

	for (int i = 0; i < 4096; i++)
		offsets[i] = i;
	for (table.key = 10; !error && table.key < 12; table.key++, table.nr_rows = 4096)
		error = errno_of(ioctl(device, PMUTAP_IOC_TABLE_LOAD, &table));
	close(device);
	return error;
}

static void undo_nothing(void *unused)
{
}

TEST_F(calls, loading_unwind_tables)
{
	EXPECT_GE(fail_each_step(&(struct operation) { attempt_tables, undo_nothing }), 7);
}

/* The last: the probes would slow down the tests that follow in this guest. */
TEST(the_probes_go)
{
	module_remove("fail_calls");
	EXPECT_TRUE(still_samples());
}

TEST_HARNESS_MAIN
