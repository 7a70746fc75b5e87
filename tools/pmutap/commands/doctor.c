// SPDX-License-Identifier: GPL-2.0-only
/* `pmutap doctor`: check for whatever would keep this user from getting a good profile. */
#include <errno.h>
#include <getopt.h>
#include <glob.h>
#include <libgen.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/kernel_layout.h"
#include "bpf/loader.h"
#include "commands/command.h"
#include "commands/help.h"
#include "events/interrupts.h"
#include "events/pfm.h"
#include "events/pmu.h"
#include "events/probe.h"
#include "events/tracepoints.h"
#include "process/proc.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

/* What `pmutap record` maps on each CPU by default, with room to spare. */
#define LOCKED_PER_CPU		(1 << 20)
#define FILES_PER_CPU		2
#define FILES_BESIDES		16
#define DEFAULT_MAX_SAMPLE_RATE	100000

enum verdict {
	GOOD,
	NOTE,		/* something is missing, but profiles can be had */
	PROBLEM,
};

static const char help[] =
	"Usage: pmutap doctor\n"
	"\n"
	"Checks the module, permissions, PMU, limits and symbols, and gives the command\n"
	"that mends each finding.  Exits with 1 if there is a problem.\n";

static size_t problems;

static __printf(4, 5) void finding(enum verdict verdict, const char *topic, const char *cure,
				   const char *format, ...)
{
	static const char * const labels[] = { "ok", "note", "PROBLEM" };
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	printf("%-8s %-12s ", labels[verdict], topic);
	text_put(stdout, text);
	if (cure && verdict != GOOD) {
		printf("\n%21s fix: ", "");
		text_put(stdout, cure);
	}
	putchar('\n');
	problems += verdict == PROBLEM;
}

/* Returns zero, or a negative errno and in *@why an explanation to be freed. */
static int try_event(const struct backend *backend, const char *name, char **why)
{
	int err;

	exit_if_failed(probe_named(backend, name, &err, why));
	return err;
}

static void check_module(struct backend *backend)
{
	int device = pmutap_device_open();

	exit_if_failed(backend_open(backend, device < 0 ? BACKEND_PERF : BACKEND_MODULE, NULL));
	if (device < 0) {
		finding(PROBLEM, "module", device_cure(device),
			"%s; what follows is about the kernel's perf", device_problem(device));
		return;
	}
	finding(GOOD, "module", NULL, "loaded, with %s events open",
		format_count(backend->limits.events_alive).text);
	if (!backend_can_share(backend))
		finding(NOTE, "module", "sudo rmmod pmutap; sudo modprobe pmutap",
			"it is older than this program: no shared counters, and no tracepoints");
	close(device);
}

/* What this kernel is too old for, or was built without. */
static void check_kernel(const struct backend *backend)
{
	static const struct {
		__u64 feature;
		const char *lack;
	} features[] = {
		{ PMUTAP_FEATURE_FINISH_STACKS,
		  "a stack that is paged out stays cut: this kernel does not export task_work_add()" },
		{ PMUTAP_FEATURE_BUILD_ID,
		  "mappings carry no build ids on a real-time kernel; the files are read for them" },
		{ PMUTAP_FEATURE_CLOCK_TAI, "no records by CLOCK_TAI: that needs Linux 5.19" },
		{ PMUTAP_FEATURE_CGROUP_RECORDS, "no cgroups in samples: that needs CONFIG_CGROUP_PERF" },
		{ PMUTAP_FEATURE_KSYMBOLS, "BPF programs have no names: that needs CONFIG_BPF_JIT" },
	};

	for (size_t i = 0; backend_can_share(backend) && i < ARRAY_SIZE(features); i++)
		if (!(backend->limits.features & features[i].feature))
			finding(NOTE, "kernel", NULL, "%s", features[i].lack);
	if (kernel_lacks_atomics())
		finding(NOTE, "kernel", NULL, NO_AGGREGATION "; --filter needs 5.12 on both");
	if (!backend->takes_build_id)
		finding(NOTE, "kernel", "load the module",
			"its perf gives no build ids with mappings; the files are read for them");
	if (!backend->counts_losses)
		finding(NOTE, "kernel", "load the module",
			"its perf does not count lost records, so the last losses can go unreported");
}

static bool capable(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static void check_permissions(const struct backend *backend)
{
	char *lockdown = read_line("/sys/kernel/security/lockdown"), *why;
	const char *cure = "run it with sudo";

	if (try_event(backend, "cpu-clock", &why))
		finding(PROBLEM, "permissions", cure, "no event can be opened: %s", why);
	else if (lockdown && strstr(lockdown, "[confidentiality]"))
		finding(NOTE, "permissions", "boot with lockdown=integrity",
			"kernel lockdown lets you observe user space only");
	else if (capable(CAP_PERFMON) || capable(CAP_SYS_ADMIN))
		finding(GOOD, "permissions", NULL, "you may observe the kernel and every process");
	else
		finding(NOTE, "permissions", cure, "you may observe your own processes' user space");
	free(why);
	free(lockdown);
}

static bool has_perf_event(pid_t pid)
{
	char pattern[32], link[32];
	bool found = false;
	glob_t fds;

	snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", pid);
	if (glob(pattern, GLOB_NOSORT, NULL, &fds))
		return false;
	for (size_t i = 0; !found && i < fds.gl_pathc; i++) {
		ssize_t length = readlink(fds.gl_pathv[i], link, sizeof(link) - 1);

		link[max(length, 0)] = '\0';
		found = !strcmp(link, "anon_inode:[perf_event]");
	}
	globfree(&fds);
	return found;
}

static void name_perf_user(pid_t pid, void *unused)
{
	char path[32], cure[64], *name;

	(void)unused;
	if (!has_perf_event(pid))
		return;
	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	snprintf(cure, sizeof(cure), "if counters run short, end it: kill %d", pid);
	name = read_line(path);
	finding(NOTE, "PMU", cure, "%s (pid %d) has events of the kernel's perf open",
		name ?: "?", pid);
	free(name);
}

static int probe_cycles(struct backend backend, enum pmutap_counters mode)
{
	char *why;
	int err;

	backend.counters = mode;
	err = try_event(&backend, "cycles", &why);
	free(why);
	return err;
}

/* Hardware events work; say whether on direct counters, on shared ones or on both. */
static void check_counter_modes(const struct backend *backend)
{
	bool watchdog = read_number("/proc/sys/kernel/nmi_watchdog", 0);
	int direct, shared;

	if (!backend_can_share(backend)) {
		finding(GOOD, "PMU", NULL, "hardware events work");
		return;
	}
	direct = probe_cycles(*backend, PMUTAP_COUNTERS_DIRECT);
	shared = probe_cycles(*backend, PMUTAP_COUNTERS_SHARED);
	finding(GOOD, "PMU", NULL, "hardware events work, on %s counters%s",
		direct ? "shared" : shared ? "direct" : "direct or shared",
		direct == -EBUSY && watchdog ? ", beside the NMI watchdog" : "");
	if (shared == -EBUSY)
		finding(NOTE, "PMU", "end that run, and start it again with --counters shared",
			"another pmutap holds the counters directly, which locks perf out");

	/* On x86, direct counters cannot be had while the watchdog is running. */
	if (ON_X86 && !direct && watchdog_wants_counter())
		finding(NOTE, "watchdog",
			"with no pmutap running: sudo sysctl kernel.nmi_watchdog=0 kernel.nmi_watchdog=1",
			"the NMI watchdog is set on but is not running; it found no free counter");
}

/* Returns whether the machine has hardware events. */
static bool check_pmu(const struct backend *backend)
{
	char *why;
	int err = try_event(backend, "cycles", &why);

	if (!err)
		check_counter_modes(backend);
	else if (err == -EBUSY)
		finding(PROBLEM, "PMU", NULL, "%s", why);
	else if (event_unavailable(err))
		finding(NOTE, "PMU", "have the hypervisor expose it, as QEMU's -cpu host,pmu=on does",
			"%s; clocks are sampled instead", why);
	free(why);

	if (err == -EBUSY && read_number("/proc/sys/kernel/nmi_watchdog", 0))
		finding(PROBLEM, "PMU", "sudo sysctl kernel.nmi_watchdog=0",
			"the NMI watchdog is on, and holds counters that cannot be shared");
	if (!err || err == -EBUSY)
		proc_for_each("/proc", name_perf_user, NULL);
	if (!err && !pfm_available())
		finding(NOTE, "PMU", "sudo apt install libpfm4",
			"this CPU's own events can be given only by number");
	return !err || err == -EBUSY;
}

static void check_tracepoints(const struct backend *backend)
{
	const char *problem = tracefs_problem();

	if (problem)
		finding(NOTE, "tracepoints", NULL, "unavailable: %s", problem);
	else if (!backend_is_module(backend) || backend_can_share(backend))
		finding(GOOD, "tracepoints", NULL, "tracefs can be read");
}

static const char *cure_for_blindness(const struct backend *backend, bool has_pmu)
{
	if (!ON_X86)
		return has_pmu ? PSEUDO_NMI_CURE : "get the PMU exposed, and " PSEUDO_NMI_CURE;
	return backend_is_module(backend) ? "get the PMU exposed, or a second CPU for nmi-clock" :
					    "load the module, for nmi-clock";
}

/* About the source that `pmutap record` takes by default. */
static void check_blindness(const struct backend *backend, bool has_pmu, bool has_nmi_clock)
{
	if (has_pmu ? pmu_interrupt() == SOURCE_NMI : has_nmi_clock)
		finding(GOOD, "interrupts", NULL, "%s samples by NMI, and sees code with interrupts off",
			has_pmu ? "the PMU" : "nmi-clock");
	else
		finding(NOTE, "interrupts", cure_for_blindness(backend, has_pmu),
			"kernel time with interrupts off is charged to the code that turns them on");
}

static bool check_clock(const struct backend *backend, const char *name)
{
	char *why;
	int err = try_event(backend, name, &why);

	if (err)
		finding(NOTE, name, NULL, "unavailable: %s", why);
	else
		finding(GOOD, name, NULL, "works");
	free(why);
	return !err;
}

/* backend_open() has raised the soft limits as far as they go, as it does for a recording. */
static void check_limits(void)
{
	long rate = read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
	size_t locked, files;
	struct cpu_list cpus;
	struct rlimit limit;
	char cure[80];

	exit_if_failed(cpus_possible(&cpus));
	locked = cpus.count * LOCKED_PER_CPU;
	files = cpus.count * FILES_PER_CPU + FILES_BESIDES;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	snprintf(cure, sizeof(cure), "sudo prlimit --pid $$ --memlock=%zu", locked);
	if (capable(CAP_IPC_LOCK) || limit.rlim_cur >= locked)
		finding(GOOD, "ulimit -l", NULL, "there is room for the rings");
	else
		finding(NOTE, "ulimit -l", cure, "%s of locked memory may make the rings smaller",
			format_size(limit.rlim_cur).text);

	getrlimit(RLIMIT_NOFILE, &limit);
	snprintf(cure, sizeof(cure), "sudo prlimit --pid $$ --nofile=%zu", 16 * files);
	finding(limit.rlim_cur >= files ? GOOD : PROBLEM, "ulimit -n", cure,
		"%s open files; the module needs %zu", format_count(limit.rlim_cur).text, files);

	if (rate && rate < DEFAULT_MAX_SAMPLE_RATE)
		finding(NOTE, "sample rate", "sudo sysctl kernel.perf_event_max_sample_rate=100000",
			"perf's limit has been lowered to %s Hz; it binds shared counters too",
			format_count(rate).text);
	free(cpus.cpus);
}

/* Whether @path could be made: the nearest directory that exists can be written. */
static bool can_create(const char *path)
{
	char *copy = xstrdup(path), *dir = copy;
	bool writable;

	while (access(dir, F_OK) && errno == ENOENT && strcmp(dir, "."))
		dir = dirname(dir);
	writable = !access(dir, W_OK | X_OK);
	free(copy);
	return writable;
}

static void check_symbols(void)
{
	char *cache = build_id_cache_dir();
	struct kernel_layout kernel;

	kernel_layout_read(&kernel);
	finding(kernel.count ? GOOD : NOTE, "symbols", KERNEL_HIDDEN_CURE, "the kernel's are %s",
		kernel.count ? "visible" : "hidden from you");
	kernel_layout_free(&kernel);

	if (cache && can_create(cache))
		finding(GOOD, "symbols", NULL, "copies of binaries are kept in %s", cache);
	else
		finding(NOTE, "symbols", "export " PERFDATA_CACHE_ENV "=DIRECTORY",
			"copies of binaries cannot be kept in %s", cache ?: "~/" PERFDATA_CACHE_HOME);
	free(cache);

	if (access("/usr/lib/debug/.build-id", F_OK))
		finding(NOTE, "symbols", "sudo apt install libc6-dbg, and PACKAGE-dbgsym for others",
			"no debug files are installed; stripped code shows only exported names");
	if (!proc_is_ours())
		finding(PROBLEM, "symbols", "unshare --mount-proc pmutap ...",
			"/proc is not that of this pid namespace");
}

static int doctor_main(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	int option = getopt_long(argc, argv, "h", options, NULL);
	struct backend backend;
	bool has_pmu;

	if (option != -1)
		help_or_refuse(option, argv[0], help);
	if (argv[optind])
		die_usage("doctor takes no argument, and was given '%s'", argv[optind]);
	check_module(&backend);
	check_kernel(&backend);
	check_permissions(&backend);
	has_pmu = check_pmu(&backend);
	check_clock(&backend, "wall-clock");
	check_blindness(&backend, has_pmu, check_clock(&backend, "nmi-clock"));
	check_tracepoints(&backend);
	check_limits();
	check_symbols();
	return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

DEFINE_COMMAND(doctor, "check the set-up, and say how to mend it", doctor_main);
