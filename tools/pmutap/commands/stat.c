// SPDX-License-Identifier: GPL-2.0-only
/* `pmutap stat`: count events while something runs. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/help.h"
#include "commands/option.h"
#include "commands/target_options.h"
#include "events/counter_mode.h"
#include "process/blocking_io.h"
#include "process/proc.h"
#include "process/signals.h"
#include "stat/print.h"
#include "util/alloc.h"
#include "util/clock.h"

#define DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
/* How often to look whether the threads of -t are still there. */
#define THREAD_CHECK_INTERVAL	(50 * NSEC_PER_MSEC)
#define LOST_WITHOUT_MODULE	"hotplug, cheaper reads and task switches, and -p without a race"

enum {
	OPT_BACKEND = 256,
	OPT_COUNTERS,
	OPT_DURATION,
	OPT_TIMEOUT,
	OPT_PER_THREAD,
	OPT_EACH_CGROUP,
	OPT_ALL_USER,
	OPT_ALL_KERNEL,
};

struct stat_run {
	struct target target;
	struct spec_list events;
	unsigned int detail;
	const char *default_mode;
	struct slicing slicing;
	enum backend_choice choice;
	enum pmutap_counters mode;
	uint64_t interval, delay, duration, repeats;
	const char *path;
	struct stat_style style;

	struct backend backend;
	struct slices slices;
	uint64_t start;
	bool interrupted;
	int write_error;
	/* The signals, and then each named process until it exits. */
	struct pollfd *watched;
};

static const char help[] =
	"Examples:\n"
	"  pmutap stat -- make                        the usual counts, with ratios\n"
	"  pmutap stat -r 5 -e cycles,instructions -- ./bench\n"
	"  pmutap stat -a -I 1000 -x ,                the machine, each second, as CSV\n"
	"\n"
	"Usage: pmutap stat [OPTION...] [-- COMMAND...]\n"
	"\n"
	TARGET_HELP
	"  -e, --event EVENT,...   what to count; {a,b} is a group\n"
	"  -d, --detailed          add the data caches; twice or thrice for more\n"
	"      --all-user          only user space, unless an event says otherwise\n"
	"      --all-kernel        only the kernel, likewise\n"
	"  -A, --no-aggr           a line for each CPU\n"
	"      --per-thread        a line for each thread of -p, -t or -a\n"
	"      --for-each-cgroup NAME,...\n"
	"                          all the events for each; -G a,b has one name for each event\n"
	"  -I, --interval-print MS print the counts of each interval; or 2s and so on\n"
	"  -r, --repeat N          run COMMAND N times; give means and their errors\n"
	"  -D, --delay MS          start counting after so long\n"
	"      --duration TIME     stop after this long, and end COMMAND\n"
	"      --timeout MS        the same, as perf spells it\n"
	"  -x, --field-separator S CSV\n"
	"  -j, --json-output       one JSON object for each line\n"
	"  -o, --output FILE       rather than standard error\n"
	COUNTERS_HELP
	BACKEND_HELP;

static const struct option own_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "all-user", no_argument, NULL, OPT_ALL_USER },
	{ "all-kernel", no_argument, NULL, OPT_ALL_KERNEL },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "for-each-cgroup", required_argument, NULL, OPT_EACH_CGROUP },
	{ "delay", required_argument, NULL, 'D' },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "big-num", no_argument, NULL, 'B' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "json-output", no_argument, NULL, 'j' },
	{ "output", required_argument, NULL, 'o' },
	{ "counters", required_argument, NULL, OPT_COUNTERS },
	{ "backend", required_argument, NULL, OPT_BACKEND },
	{ "help", no_argument, NULL, 'h' },
	{}
};

/* As in perf, a bare number is milliseconds. */
static uint64_t option_interval(const char *text)
{
	if (!text[strspn(text, "0123456789.")])
		return option_number("-I", text, 1, INT_MAX) * NSEC_PER_MSEC;
	return max(option_duration("-I", text), NSEC_PER_MSEC);
}

static void take_option(struct stat_run *run, int option, const char *arg)
{
	switch (option) {
	case 'e':
		option_events(&run->events, arg);
		break;
	case 'I':
		run->interval = option_interval(arg);
		break;
	case 'r':
		run->repeats = option_number("-r", arg, 1, INT_MAX);
		break;
	case OPT_DURATION:
		run->duration = option_duration("--duration", arg) ?: 1;
		break;
	case OPT_TIMEOUT:
		run->duration = option_milliseconds("--timeout", arg) ?: 1;
		break;
	case 'D':
		run->delay = option_milliseconds("-D", arg);
		break;
	case 'd':
		run->detail++;
		break;
	case OPT_ALL_USER:
	case OPT_ALL_KERNEL:
		option_default_mode(&run->default_mode, option == OPT_ALL_USER);
		break;
	case 'A':
		run->slicing.by_cpu = true;
		break;
	case OPT_PER_THREAD:
		run->slicing.by_thread = true;
		break;
	case 'G':
	case OPT_EACH_CGROUP:
		if (run->slicing.cgroups && run->slicing.each_cgroup != (option == OPT_EACH_CGROUP))
			die_usage("give only one of -G and --for-each-cgroup");
		run->slicing.each_cgroup = option == OPT_EACH_CGROUP;
		run->slicing.cgroups = run->slicing.cgroups ? intern_printf("%s,%s", run->slicing.cgroups, arg) : arg;
		run->target.cgroup = run->slicing.cgroups;
		break;
	case 'B':
		/* perf's request for separators between thousands, which are always there. */
		break;
	case 'x':
		run->style.separator = strcmp(arg, "\\t") ? arg : "\t";
		break;
	case 'j':
		run->style.json = true;
		break;
	case 'o':
		run->path = arg;
		break;
	case OPT_COUNTERS:
		run->mode = option_counters(arg);
		break;
	case OPT_BACKEND:
		run->choice = option_backend(arg);
		break;
	default:
		help_or_refuse(option, "pmutap stat", help);
	}
}

static void check_options(struct stat_run *run)
{
	run->style.intervals = run->interval;
	run->style.repeats = run->repeats > 1;
	if (run->style.repeats && (run->interval || !run->target.command))
		die_usage("-r repeats a command, and does not go with -I");
	if (run->style.separator && (run->style.json || !*run->style.separator))
		die_usage("-x wants a separator, and does not go with -j");
	for (size_t i = 0; i < run->events.count; i++) {
		const struct event_spec *spec = &run->events.specs[i];

		if (spec->clock)
			die_usage("%s is for `pmutap record`; to count time, use task-clock",
				  spec->name);
		if (spec->period || spec->frequency)
			die_usage("period= and freq= are for `pmutap record`; stat takes no samples");
		if (spec->attr.precise_ip)
			die_usage(":p is for `pmutap record`; stat takes no samples");
	}
	if (run->slicing.by_thread && (run->slicing.by_cpu || run->slicing.cgroups || target_is_command(&run->target)))
		die_usage("--per-thread is for threads that are there already; it needs -p, -t or -a, and neither -A nor -G");
	if (run->slicing.by_cpu && !run->target.whole_cpus)
		die_usage("-A keeps CPUs apart, so it needs -a or -C");
	run->style.hides_zeroes = run->slicing.by_thread && run->target.whole_cpus;
}

static void add_optional_events(struct spec_list *events, const char *names)
{
	size_t first = events->count;

	exit_if_failed(spec_list_parse(events, names));
	while (first < events->count)
		events->specs[first++].optional = true;
}

static void complete_events(struct stat_run *run)
{
	static const char * const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	if (!run->events.count)
		add_optional_events(&run->events, run->target.whole_cpus && !run->slicing.by_thread ?
				    "cpu-clock," DEFAULT_EVENTS : "task-clock," DEFAULT_EVENTS);
	for (size_t i = 0; i < run->detail && i < ARRAY_SIZE(details); i++)
		add_optional_events(&run->events, details[i]);
	for (size_t i = 0; i < run->events.count; i++)
		spec_default_mode(&run->events.specs[i], run->default_mode);
}

static void watch_processes(struct stat_run *run)
{
	run->watched = xcalloc(1 + run->target.nr_pids, sizeof(*run->watched));
	exit_if_failed(signals_hold());
	run->watched[0] = (struct pollfd){ .fd = signals_fd(), .events = POLLIN };
	for (size_t i = 0; i < run->target.nr_pids; i++) {
		int fd = syscall(SYS_pidfd_open, run->target.pids[i], 0);

		if (fd < 0 && !run->target.user)
			die("cannot watch process %d: %s", run->target.pids[i], strerror(errno));
		run->watched[1 + i] = (struct pollfd){ .fd = fd, .events = POLLIN };
	}
}

static bool some_thread_lives(const struct target *target)
{
	for (size_t i = 0; i < target->nr_tids; i++)
		if (proc_process_of(target->tids[i]) >= 0)
			return true;
	return false;
}

/* Sleep until @deadline at the latest; return whether the run is over. */
static bool wait_for_end(struct stat_run *run, uint64_t deadline)
{
	bool alive = !run->target.nr_pids;
	int number;

	/* Before Linux 6.9, only a whole process can be waited for. */
	if (run->target.nr_tids)
		deadline = min(deadline, deadline_in(THREAD_CHECK_INTERVAL));
	poll(run->watched, 1 + run->target.nr_pids, ms_until(deadline));
	for (struct pollfd *fd = run->watched + run->target.nr_pids; fd > run->watched; fd--) {
		if (fd->revents) {
			close(fd->fd);
			fd->fd = -1;
		}
		alive |= fd->fd >= 0;
	}
	if (run->target.nr_tids)
		alive &= some_thread_lives(&run->target);
	while (!run->interrupted && (number = signals_next()))
		run->interrupted = signal_asks_to_stop(number);
	return !alive || run->interrupted || child_poll(&run->target.child);
}

static void print_interval(struct stat_run *run)
{
	counters_print(&run->slices, &run->style,
		       (double)(run->slices.all->read_at - run->start) / NSEC_PER_SEC);
	if (ferror(run->style.out) && !run->write_error)
		run->write_error = errno;
	slices_forget(&run->slices);
}

static void count_until_end(struct stat_run *run)
{
	uint64_t end = deadline_in(run->duration), next = deadline_in(run->interval);

	while (!wait_for_end(run, min(end, next)) && now_ns() < end) {
		if (now_ns() < next)
			continue;
		exit_if_failed(slices_read(&run->slices));
		print_interval(run);
		/* With no reader left, there is only a command to wait for. */
		if (run->write_error && !run->target.command)
			break;
		next += ALIGN(now_ns() - next + 1, run->interval);
	}
}

static void open_output(struct stat_run *run)
{
	int fd = run->path ? STDOUT_FILENO : STDERR_FILENO;

	if (run->path && strcmp(run->path, "-"))
		exit_if_failed(blocking_open(run->path, 0666, &fd));
	run->style.out = blocking_stream(fd);
}

static void prepare(struct stat_run *run)
{
	struct target *target = &run->target;

	exit_if_failed(backend_open(&run->backend, run->choice, LOST_WITHOUT_MODULE));
	exit_if_failed(counter_mode_choose(&run->backend, run->mode, &run->events,
					   !target->command && !run->duration));
	exit_if_failed(target_find_user(target));
	exit_if_failed(slices_init(&run->slices, &run->slicing, target, &run->events));
	watch_processes(run);
}

/* Returns false if the run has ended meanwhile. */
static bool sit_out_delay(struct stat_run *run)
{
	uint64_t end = now_ns() + run->delay;

	child_start(&run->target.child);
	while (now_ns() < end)
		if (wait_for_end(run, end))
			return false;
	return true;
}

static int count_once(struct stat_run *run)
{
	struct target *target = &run->target;
	bool on_exec = target_is_command(target) && !run->delay, lives;

	if (target->command)
		exit_if_failed(child_prepare(&target->child, target->command, false));
	if (!run->watched)
		prepare(run);
	exit_if_failed(slices_open(&run->slices, &run->backend, target->child.pid, on_exec));
	if (!run->style.out)
		open_output(run);
	lives = !run->delay || sit_out_delay(run);
	if (!on_exec)
		exit_if_failed(slices_switch(&run->slices, true));
	run->start = slices_start_clock(&run->slices);
	if (!run->delay)
		child_start(&target->child);

	if (lives)
		count_until_end(run);
	exit_if_failed(slices_switch(&run->slices, false) ?: slices_read(&run->slices));
	slices_close(&run->slices);
	child_stop(&target->child, run->interrupted);
	return child_wait(&target->child);
}

static int stat_main(int argc, char **argv)
{
	struct option *long_options = join_options(own_options, target_options, NULL);
	struct stat_run run = { .repeats = 1 };
	int option, status;

	while ((option = next_option(argc, argv, "+" TARGET_SHORT_OPTIONS "e:dAI:r:D:Bx:jo:h", long_options)) != -1)
		if (option == 'G' || !target_option(&run.target, option, optarg))
			take_option(&run, option, optarg);
	free(long_options);
	target_finish(&run.target, argv + optind);
	check_options(&run);
	complete_events(&run);

	/* A failed run would spoil the mean. */
	do
		status = count_once(&run);
	while (--run.repeats && !status && !run.interrupted);
	print_interval(&run);
	/* To say so on a standard error that is stuck would be to hang. */
	if (run.write_error && !run.path)
		return EXIT_FAILURE;
	if (run.write_error)
		die("cannot write the counts to %s: %s", run.path, blocking_error(run.write_error));
	return status;
}

DEFINE_COMMAND(stat, "count events", stat_main);
