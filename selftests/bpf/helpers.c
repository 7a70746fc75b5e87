// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12
// guests: smp arch=x86_64 kernel=debug
// guests: icount+pseudo-nmi
// ldflags: -lbpf
/*
 * Every helper that the running kernel offers to a perf_event program, from an
 * interrupt, an NMI and a context switch.  One that this test does not know
 * fails it: a new helper may look deeper into the module's stand-ins.
 */
#include <bpf/btf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "contexts.h"
#include "helpers.skel.h"
#include "kfuncs.skel.h"
#include "typed.skel.h"
#include "watchdog.h"

#define RUNS		8

/* Offered, but the verifier lets no program of this type make a valid call. */
static const int unusable[] = {
	BPF_FUNC_spin_lock, BPF_FUNC_spin_unlock, BPF_FUNC_timer_init, BPF_FUNC_timer_set_callback,
	BPF_FUNC_timer_start, BPF_FUNC_timer_cancel, BPF_FUNC_copy_from_user,
	BPF_FUNC_copy_from_user_task, BPF_FUNC_get_func_ip,
};

/* These have tests of their own. */
static const int typed[] = {
	BPF_FUNC_get_current_task_btf, BPF_FUNC_task_pt_regs, BPF_FUNC_get_task_stack,
	BPF_FUNC_find_vma, BPF_FUNC_snprintf_btf, BPF_FUNC_task_storage_get,
	BPF_FUNC_task_storage_delete,
};

static const int per_cpu[] = { BPF_FUNC_per_cpu_ptr, BPF_FUNC_this_cpu_ptr };

static const int need_kfuncs[] = {
	BPF_FUNC_kptr_xchg, FUNC_CGRP_STORAGE_GET, FUNC_CGRP_STORAGE_DELETE,
};

static const char text[] = "pmutap";
static sig_atomic_t signals_seen;

static bool among(int id, const int *list, size_t count)
{
	while (count--)
		if (list[count] == id)
			return true;
	return false;
}

#define AMONG(id, list)	among(id, list, ARRAY_SIZE(list))

static void run_in(enum context context, const struct bpf_program *program, __u64 *runs)
{
	/* Any other counter interrupts only within a tick, where no program may run. */
	bool watchdog = context == IN_COUNTER && watchdog_stop();
	int fd = open_in(context, 0, -1, 4 * MSEC);

	*runs = 0;
	must(-set_program(fd, program));
	event_enable(fd);
	while (__atomic_load_n(runs, __ATOMIC_RELAXED) < RUNS) {
		if (context == IN_SWITCH)
			sleep_ns(MSEC);
		else
			spin(MSEC);
	}
	event_disable(fd);
	if (!stats_balance(fd, 0) || event_outcome(fd, PMUTAP_FILTERED_BPF) != *runs)
		die("the module did not count %llu runs", *runs);
	close(fd);
	watchdog_restore(watchdog);
}

static void set_slot(const struct bpf_map *map, int fd)
{
	must(bpf_map_update_elem(bpf_map__fd(map), &(int){ 0 }, &fd, BPF_ANY));
}

/* The helpers that take an event take only the kernel's. */
static int kernel_event(__u64 config, __u64 period)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, config, period);

	attr.disabled = 0;
	attr.sample_type = PERF_SAMPLE_RAW;
	return must(event_open_on(ON_PERF, &attr, -1, 0, -1, 0));
}

static int root_cgroup(void)
{
	char path[] = "/tmp/cgroup.XXXXXX";
	int fd;

	must(mkdtemp(path) ? mount("none", path, "cgroup2", 0, NULL) : -1);
	fd = must(open(path, O_RDONLY));
	must(umount2(path, MNT_DETACH));
	must(rmdir(path));
	return fd;
}

static void note_signal(int number)
{
	signals_seen |= 1 << number;
}

/* libbpf's probe does not know all the words in which kernels decline. */
static bool is_offered(int id)
{
	const struct bpf_insn call[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = id },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	char log[1024] = "";

	LIBBPF_OPTS(bpf_prog_load_opts, opts, .log_level = 1, .log_buf = log, .log_size = sizeof(log));

	close(bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", call, ARRAY_SIZE(call), &opts));
	return !strstr(log, "invalid func") && !strstr(log, "unknown func") &&
	       !strstr(log, "cannot use helper");
}

static struct helpers_bpf *load_helpers(void)
{
	struct helpers_bpf *skel = helpers_bpf__open();
	struct stat ns;

	must(stat("/proc/self/ns/pid", &ns));
	skel->rodata_settings->set = (struct settings){
		.pid = getpid(), .ns_device = ns.st_dev, .ns_inode = ns.st_ino, .text = text,
	};
	for (int id = 1; id < NR_HELPERS; id++)
		skel->rodata_settings->set.offered[id] = is_offered(id);
	must(helpers_bpf__load(skel));

	set_slot(skel->maps.cgroups, root_cgroup());
	set_slot(skel->maps.counter, kernel_event(PERF_COUNT_SW_CPU_CLOCK, 0));
	set_slot(skel->maps.tails, bpf_program__fd(skel->progs.tail));
	signal(SIGUSR1, note_signal);
	signal(SIGUSR2, note_signal);
	return skel;
}

TEST(without_btf)
{
	static const enum context contexts[] = { IN_TIMER, IN_HARDWARE, IN_SWITCH };
	int output_fd = kernel_event(PERF_COUNT_SW_BPF_OUTPUT, 1);
	struct user_ring_buffer *user_ring;
	struct helpers_bpf *skel;
	struct ring output;

	REQUIRE(kernel_is_at_least(6, 1), "the BPF of Linux 6.1");
	pin_to_cpu(0);
	skel = load_helpers();
	ring_map(&output, output_fd, 1);
	set_slot(skel->maps.output, output_fd);
	user_ring = user_ring_buffer__new(bpf_map__fd(skel->maps.user_ring), NULL);
	ASSERT_NE(NULL, user_ring);

	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++) {
		/* A tail call counts as able to allocate, which rules out these two places. */
		bool tail = contexts[i] != IN_SWITCH && !(is_nmi(contexts[i]) && is_debug_kernel());
		int tried = 0;

		memset(skel->bss->passed, 0, sizeof(skel->bss->passed));
		signals_seen = 0;
		user_ring_buffer__submit(user_ring, user_ring_buffer__reserve(user_ring, 8));
		run_in(contexts[i], skel->progs.call_helpers, &skel->bss->runs);
		if (tail)
			run_in(contexts[i], skel->progs.call_tail, &skel->bss->runs);

		for (int id = 1; id < NR_HELPERS; id++) {
			if (!skel->rodata_settings->set.offered[id] || AMONG(id, unusable) || AMONG(id, typed) ||
			    AMONG(id, per_cpu) || AMONG(id, need_kfuncs) ||
			    (id == BPF_FUNC_tail_call && !tail))
				continue;
			EXPECT_NE(0, skel->bss->passed[id])
				TH_LOG("helper %d, in context %d", id, contexts[i]);
			tried++;
		}
		EXPECT_GE(tried, 60);
		EXPECT_EQ(1 << SIGUSR1 | 1 << SIGUSR2, signals_seen);
		EXPECT_NE(0, ring_pending(&output));
		ring_discard(&output);
	}
}

static struct btf *kernel_types(void)
{
	return access(KERNEL_BTF, R_OK) ? NULL : btf__parse_raw(KERNEL_BTF);
}

/* It comes from kmalloc_nolock() in later kernels, which on x86 needs CMPXCHG16B. */
static bool has_local_storage(void)
{
#ifdef __x86_64__
	return !kernel_is_at_least(6, 19) || file_contains("/proc/cpuinfo", " cx16");
#endif
	return true;
}

/* Each of @helpers must answer well, in an interrupt and in an NMI. */
static void try_typed(struct typed_bpf *skel, const struct bpf_program *program,
		      const int *helpers, size_t count)
{
	pin_to_cpu(0);
	for (int nmi = 0; nmi < 2; nmi++) {
		memset(skel->bss->passed, 0, sizeof(skel->bss->passed));
		run_in(nmi ? IN_HARDWARE : IN_TIMER, program, &skel->bss->runs);
		for (size_t i = 0; i < count; i++)
			if (!skel->bss->passed[helpers[i]])
				die("helper %d failed in round %d", helpers[i], nmi);
	}
}

TEST(with_btf)
{
	struct btf *btf = kernel_types();
	struct typed_bpf *skel;

	REQUIRE(btf, "a kernel with BTF");
	REQUIRE(kernel_is_at_least(6, 1), "the BPF of Linux 6.1");
	REQUIRE(has_local_storage(), "a CPU on which this kernel's BPF can allocate");
	skel = typed_bpf__open_and_load();
	ASSERT_NE(NULL, skel);
	skel->bss->pid = getpid();
	skel->bss->code = (uintptr_t)spin;
	skel->bss->btf_int = must(btf__find_by_name_kind(btf, "int", BTF_KIND_INT));
	try_typed(skel, skel->progs.call_typed_helpers, typed, ARRAY_SIZE(typed));
}

TEST(per_cpu_variables)
{
	struct typed_bpf *skel = typed_bpf__open();
	int err;

	REQUIRE(!access(KERNEL_BTF, R_OK), "a kernel with BTF");
	REQUIRE(kernel_is_at_least(6, 1), "the BPF of Linux 6.1");
	bpf_program__set_autoload(skel->progs.call_per_cpu_helpers, true);
	err = typed_bpf__load(skel);
	REQUIRE(err != -ENOENT, "CONFIG_KALLSYMS_ALL, without which no program can name a variable");
	ASSERT_EQ(0, err);
	try_typed(skel, skel->progs.call_per_cpu_helpers, per_cpu, ARRAY_SIZE(per_cpu));
}

TEST(kernel_functions)
{
	struct btf *btf = kernel_types();
	struct kfuncs_bpf *skel;

	REQUIRE(btf && btf__find_by_name(btf, "bpf_cast_to_kern_ctx") > 0,
		"a kernel with BTF that lets perf_event programs call its functions");
	REQUIRE(has_local_storage(), "a CPU on which this kernel's BPF can allocate");
	skel = kfuncs_bpf__open_and_load();
	ASSERT_NE(NULL, skel);

	for (int nmi = 0; nmi < 2; nmi++) {
		*skel->bss = (struct kfuncs_bpf__bss){ .pid = getpid() };
		run_in(nmi ? IN_HARDWARE : IN_TIMER, skel->progs.call_kfuncs, &skel->bss->runs);
		EXPECT_EQ(skel->bss->runs, skel->bss->saw_event);
		EXPECT_GE(skel->bss->exchanged, RUNS - 1);
		EXPECT_NE(0, skel->bss->stored);
	}
}

TEST_HARNESS_MAIN
