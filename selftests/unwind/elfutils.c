// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.12
// guests: vhe+icount arch=arm64 kernel=6.12
// ldflags: -ldw
/* Each sample has both the module's chain and a copy of its stack.  elfutils unwinds the copy. */
#include <elfutils/libdwfl.h>
#include <signal.h>
#include <sys/wait.h>

#include "harness.h"

#define MAX_FRAMES	1024
#define COPY_BYTES	32768
#define WANTED		200

#ifdef __aarch64__
#define REGISTERS	((1ULL << 33) - 1)
#define NR_DWARF	32
#define DWARF_SP	31
#define PC_AT		32
#define VALUE_AT(n)	(n)
#else
/* Without the segment registers, in perf's order. */
#define REGISTERS	0xff01ffULL
#define NR_DWARF	17
#define DWARF_SP	7
#define PC_AT		8
#define VALUE_AT(n)	(((const int[]){ 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8 })[n])
#endif

#define ADDRESS_MASK	((1ULL << 48) - 1)

static const struct sample *unwound;
static __u64 frames[MAX_FRAMES];
static size_t nr_frames;

static pid_t next_thread(Dwfl *dwfl, void *arg, void **thread)
{
	return *thread ? 0 : (*thread = &unwound, unwound->tid);
}

static bool read_copy(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *arg)
{
	__u64 offset = address - unwound->regs_user.values[VALUE_AT(DWARF_SP)];

	if (offset >= unwound->stack_dyn_size || unwound->stack_dyn_size - offset < sizeof(*word))
		return false;
	memcpy(word, unwound->stack + offset, sizeof(*word));
	/* Debian 12's elfutils cannot strip a signature, which the kernel tells only to ptrace. */
	*word &= ADDRESS_MASK;
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	Dwarf_Word registers[NR_DWARF];

	for (int i = 0; i < NR_DWARF; i++)
		registers[i] = unwound->regs_user.values[VALUE_AT(i)] & ADDRESS_MASK;
	dwfl_thread_state_register_pc(thread, unwound->regs_user.values[PC_AT]);
	return dwfl_thread_state_registers(thread, 0, NR_DWARF, registers);
}

static bool has_rules(Dwfl *dwfl, Dwarf_Addr pc)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, pc);
	Dwarf_Frame *rules = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = module ? dwfl_module_eh_cfi(module, &bias) : NULL;

	if (!cfi || dwarf_cfi_addrframe(cfi, pc - bias, &rules))
		return false;
	free(rules);
	return true;
}

/* Where it has no rules, elfutils guesses; so only its frames up to there are an answer. */
static int take_frame(Dwfl_Frame *frame, void *dwfl)
{
	bool interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &interrupted))
		return DWARF_CB_ABORT;
	frames[nr_frames++] = pc;
	return nr_frames < MAX_FRAMES && has_rules(dwfl, pc - !interrupted) ? DWARF_CB_OK :
									      DWARF_CB_ABORT;
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static const Dwfl_Callbacks files = { dwfl_linux_proc_find_elf, no_debug_file };
static const Dwfl_Thread_Callbacks thread = {
	.next_thread = next_thread, .memory_read = read_copy, .set_initial_registers = set_registers,
};

static Dwfl *attach(pid_t pid)
{
	Dwfl *dwfl = dwfl_begin(&files);

	if (dwfl_linux_proc_report(dwfl, pid) || dwfl_report_end(dwfl, NULL, NULL) ||
	    !dwfl_attach_state(dwfl, NULL, pid, &thread, NULL))
		die("elfutils: %s", dwfl_errmsg(-1));
	return dwfl;
}

static void run_program(void *argv)
{
	must(dup2(must(open("/dev/null", O_WRONLY)), STDOUT_FILENO));
	/* On arm64 the rules of the resolver for lazy binding mislead elfutils. */
	must(setenv("LD_BIND_NOW", "1", 1));
	must(execvp(*(char **)argv, argv));
}

FIXTURE(elfutils) {
};

FIXTURE_VARIANT(elfutils) {
	const char *argv[5];
};

FIXTURE_VARIANT_ADD(elfutils, xz) {
	{ "xz", "-T1", "-c", "/usr/bin/perf" }
};

FIXTURE_VARIANT_ADD(elfutils, sqlite3) {
	{ "sqlite3", ":memory:",
	  "with recursive n(i) as (select 1 union all select i + 1 from n) select printf('%d', i) from n" }
};

FIXTURE_VARIANT_ADD(elfutils, python3) {
	{ "python3", "-Sc", "while True: sorted(map(repr, range(100)), key=lambda text: [text])" }
};

FIXTURE_VARIANT_ADD(elfutils, assembly) {
	{ "awkward", "100000", "assembly" }
};

#ifdef __aarch64__
FIXTURE_VARIANT_ADD(elfutils, signed_returns) {
	{ "leaves-signed", "100000" }
};
#endif

FIXTURE_SETUP(elfutils)
{
}

FIXTURE_TEARDOWN(elfutils)
{
}

TEST_F(elfutils, agrees_frame_by_frame)
{
	struct pmutap_options options = { .flags = PMUTAP_F_TABLES | PMUTAP_F_MARK_CUT };
	struct perf_event_attr attr = cpu_clock_attr(100003);
	size_t samples = 0, complete = 0;
	struct sampler sampler;
	struct child child, server;
	__u64 lacked;
	Dwfl *dwfl;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = REGISTERS;
	attr.sample_stack_user = COPY_BYTES;
	attr.sample_max_stack = MAX_FRAMES;
	attr.exclude_kernel = 1;
	child_fork(&child, run_program, (void *)variant->argv);
	sampler_open_with(&sampler, &attr, child.pid, -1, &options, (8 << 20) / page_size());
	child_fork(&server, body_serve_tables, NULL);
	child_release(&server);
	child_release(&child);
	sleep_ns(40 * MSEC);

	/* A sample may yet need another file's table; then the round is thrown away. */
	event_enable(sampler.fd);
	do {
		ring_discard(&sampler.ring);
		lacked = event_stats(sampler.fd).cut_table;
		must(kill(child.pid, SIGCONT));
		while (ring_pending(&sampler.ring) < WANTED * COPY_BYTES &&
		       event_stats(sampler.fd).cut_table == lacked)
			sleep_ns(MSEC);
		must(kill(child.pid, SIGSTOP));
		must(waitpid(child.pid, NULL, WUNTRACED));
		sleep_ns(100 * MSEC);
	} while (event_stats(sampler.fd).cut_table != lacked);
	child_kill(&server);

	dwfl = attach(child.pid);
	for_each_sample(&sampler, sample) {
		struct frames ours = sample_frames(&sample, PERF_CONTEXT_USER);

		unwound = &sample;
		nr_frames = 0;
		complete += !dwfl_getthread_frames(dwfl, sample.tid, take_frame, dwfl) &&
			    nr_frames == ours.nr;
		ASSERT_GE(ours.nr, nr_frames);
		for (size_t i = 0; i < nr_frames; i++)
			ASSERT_EQ(frames[i], ours.ip[i]);
		ASSERT_LT(ours.ip[ours.nr - 1], PMUTAP_FRAME_CUT_COPY);
		samples++;
	}
	child_kill(&child);
	TH_LOG("%zu samples, of which elfutils finished %zu", samples, complete);
	EXPECT_GE(samples, WANTED * 9 / 10);
	EXPECT_GE(complete, samples * 8 / 10);
}

TEST_HARNESS_MAIN
