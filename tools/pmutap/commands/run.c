// SPDX-License-Identifier: GPL-2.0-only
/* pmutap run: start a perf client with the library that sends it to the module. */
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <getopt.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../preload/environment.h"
#include "commands/command.h"
#include "commands/option.h"
#include "events/counter_mode.h"
#include "tables/daemon.h"
#include "util/alloc.h"
#include "util/cpus.h"

static const char usage[] =
"Usage: pmutap run [OPTION...] [--] COMMAND [ARGUMENT...]\n"
"\n"
"Run an unmodified perf client, with the module serving its events.\n"
"\n"
"  pmutap run -- perf record -g ./server\n"
"  pmutap run --unwind -- perf record -g xz big.tar\n"
"  pmutap run --strict -v -- perf stat -e cycles,instructions make\n"
"  pmutap run --clock wall -- perf record -e cpu-clock -F 99 -g ./server\n"
"\n"
"  -v, --verbose          say who served each open\n"
"      --strict           never pass an event on to the kernel's perf\n"
"      --clock SOURCE     what samples for cpu-clock: timer (default), nmi or wall\n"
"      --counters WAY     direct (the module's driver), shared (the kernel's) or auto\n"
"      --jitter           vary each period, so that no load keeps in step with it\n"
"      --budget PERCENT   the share of a CPU that sampling may take (default 25)\n"
"      --unwind           whole call chains by unwind tables, without frame pointers\n"
"      --finish-stacks    finish call chains that meet a page which is not present\n"
"      --idle-rate HZ     wall: a lower rate for threads that stay off the CPU\n"
"      --light            wall: sample a wait only when it ends\n"
"      --min-wait TIME    wall: as --light, and drop shorter waits\n"
"      --pacers CPUS      nmi: the CPUs that send the NMIs, at least two\n"
"  -h, --help             show this\n";

struct run {
	bool verbose;
	bool strict;
	struct pmutap_options options;
	struct cpu_list pacers;
};

static enum pmutap_clock option_clock(const char *text)
{
	static const char *const names[] = {
		[PMUTAP_CLOCK_TIMER] = "timer",
		[PMUTAP_CLOCK_NMI] = "nmi",
		[PMUTAP_CLOCK_WALL] = "wall",
	};

	for (size_t clock = 0; clock < ARRAY_SIZE(names); clock++) {
		if (!strcmp(text, names[clock]))
			return clock;
	}
	die_usage("--clock takes timer, nmi or wall, not \"%s\"", text);
}

static __u32 option_budget(const char *text)
{
	uint64_t budget = option_percent("--budget", text);

	if (budget < PMUTAP_BUDGET_MIN || budget > PMUTAP_BUDGET_MAX)
		die_usage("--budget takes %g%% to %g%%, not \"%s\"", PMUTAP_BUDGET_MIN / 1e4,
			  PMUTAP_BUDGET_MAX / 1e4, text);
	return budget;
}

static __u64 option_idle_period(const char *text)
{
	uint64_t rate = option_number("--idle-rate", text, 0, NSEC_PER_SEC);

	return rate ? NSEC_PER_SEC / rate : 0;
}

static void take_option(struct run *run, int option)
{
	struct pmutap_options *options = &run->options;

	switch (option) {
	case 'v':
		run->verbose = true;
		break;
	case 's':
		run->strict = true;
		break;
	case 'c':
		options->clock = option_clock(optarg);
		break;
	case 'w':
		options->counters = option_counters(optarg);
		break;
	case 'j':
		options->flags |= PMUTAP_F_JITTER;
		break;
	case 'b':
		options->budget = option_budget(optarg);
		break;
	case 'f':
		options->flags |= PMUTAP_F_FINISH_STACKS;
		break;
	case 'u':
		options->flags |= PMUTAP_F_TABLES;
		break;
	case 'i':
		options->idle_period = option_idle_period(optarg);
		break;
	case 'm':
		options->min_wait = option_duration("--min-wait", optarg);
		options->flags |= PMUTAP_F_WALL_LIGHT;
		break;
	case 'l':
		options->flags |= PMUTAP_F_WALL_LIGHT;
		break;
	case 'p':
		free(run->pacers.cpus);
		run->pacers = option_cpus("--pacers", optarg);
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	default:
		die_usage("see pmutap run --help");
	}
}

static void parse_options(struct run *run, int argc, char **argv)
{
	static const struct option known[] = {
		{ "verbose", no_argument, NULL, 'v' },
		{ "strict", no_argument, NULL, 's' },
		{ "clock", required_argument, NULL, 'c' },
		{ "counters", required_argument, NULL, 'w' },
		{ "jitter", no_argument, NULL, 'j' },
		{ "budget", required_argument, NULL, 'b' },
		{ "finish-stacks", no_argument, NULL, 'f' },
		{ "unwind", no_argument, NULL, 'u' },
		{ "idle-rate", required_argument, NULL, 'i' },
		{ "light", no_argument, NULL, 'l' },
		{ "min-wait", required_argument, NULL, 'm' },
		{ "pacers", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const struct pmutap_options *options = &run->options;
	int option;

	while ((option = getopt_long(argc, argv, "+vh", known, NULL)) != -1)
		take_option(run, option);

	if (options->clock != PMUTAP_CLOCK_WALL &&
	    (options->idle_period || (options->flags & PMUTAP_F_WALL_LIGHT)))
		die_usage("--idle-rate, --light and --min-wait need --clock wall");
	if (options->clock != PMUTAP_CLOCK_NMI && run->pacers.count)
		die_usage("--pacers needs --clock nmi");
	if (optind == argc)
		die_usage("name the command to run, as in: pmutap run -- perf record ./program");
}

/* Not backend_open(), which would raise the client's limits. */
static void check_device(const struct pmutap_options *options)
{
	struct backend backend = {
		.device = pmutap_device_open(),
		.limits.size = sizeof(backend.limits),
	};

	if (backend.device < 0)
		die("%s; try: %s", device_problem(backend.device), device_cure(backend.device));
	pmutap_device_info(backend.device, &backend.limits);
	exit_if_failed(counter_mode_choose(&backend, options->counters, NULL, true));
	if (options->flags & PMUTAP_F_TABLES && !(backend.limits.features & PMUTAP_FEATURE_TABLES))
		die("the loaded module is too old for --unwind; " OLD_MODULE_CURE);
	close(backend.device);
}

/* An installation and the build tree both have lib/ beside bin/. */
static char *find_library(void)
{
	char *self = realpath("/proc/self/exe", NULL), *expected, *library;

	if (!self)
		die("cannot tell where pmutap is installed: /proc/self/exe: %s", strerror(errno));
	expected = xasprintf("%s/../lib/pmutap/" PRELOAD_LIBRARY, dirname(self));
	library = realpath(expected, NULL);
	if (!library)
		die("cannot find %s: %s; install pmutap again", expected, strerror(errno));
	if (strpbrk(library, " :"))
		die("the loader cannot preload %s: its path has a space or a colon; install pmutap somewhere else",
		    library);
	free(expected);
	free(self);
	return library;
}

/* The file that execvp() will run, opened; or -1. */
static int open_program(const char *name)
{
	char *path, *rest, *directory;
	int fd = -1;

	if (strchr(name, '/'))
		return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	path = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	rest = path;
	while (fd < 0 && (directory = strsep(&rest, ":"))) {
		char *file = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (!access(file, X_OK))
			fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		free(file);
	}
	free(path);
	return fd;
}

static bool is_static(int fd)
{
	bool has_loader = false;
	size_t count = 0;
	GElf_Phdr header;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_getphdrnum(elf, &count))
		count = 0;
	for (size_t i = 0; i < count; i++)
		has_loader |= gelf_getphdr(elf, i, &header) && header.p_type == PT_INTERP;
	elf_end(elf);
	return count && !has_loader;
}

static bool changes_identity(int fd)
{
	struct stat status;

	return !fstat(fd, &status) &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}

/* Such a program would use the kernel's perf without a word. */
static void check_program(const char *name, bool strict)
{
	int fd = open_program(name);
	const char *obstacle = NULL;

	if (fd < 0)
		return;
	if (is_static(fd))
		obstacle = "statically linked";
	else if (changes_identity(fd))
		obstacle = "set-user-ID or set-group-ID";
	close(fd);

	if (obstacle && strict)
		die("%s is %s, so its events would go to the kernel's perf, which --strict forbids",
		    name, obstacle);
	if (obstacle)
		pr_warning("%s is %s, so its events go to the kernel's perf, not to the module",
			   name, obstacle);
}

/* Takes over @value; NULL removes what an outer pmutap run has set. */
static void set_variable(const char *name, char *value)
{
	if (value ? setenv(name, value, 1) : unsetenv(name))
		die("cannot set %s: %s", name, strerror(errno));
	free(value);
}

static void set_number(const char *name, uint64_t number)
{
	set_variable(name, number ? xasprintf("%" PRIu64, number) : NULL);
}

static char *join_cpus(const struct cpu_list *list)
{
	char *text = NULL;

	for (size_t i = 0; i < list->count; i++) {
		char *longer = xasprintf("%s%s%d", text ?: "", text ? "," : "", list->cpus[i]);

		free(text);
		text = longer;
	}
	return text;
}

static void set_environment(const struct run *run)
{
	const char *others = getenv("LD_PRELOAD") ?: "";
	char *library = find_library(), *session = NULL;

	/* Last, since a sanitizer's library insists on being first. */
	set_variable("LD_PRELOAD", xasprintf("%s%s%s", others, *others ? ":" : "", library));
	free(library);

	set_number(ENV_VERBOSE, run->verbose);
	set_number(ENV_STRICT, run->strict);
	set_number(ENV_CLOCK, run->options.clock);
	set_number(ENV_FLAGS, run->options.flags);
	set_number(ENV_IDLE_PERIOD, run->options.idle_period);
	set_number(ENV_MIN_WAIT, run->options.min_wait);
	set_number(ENV_BUDGET, run->options.budget);
	set_number(ENV_COUNTERS, run->options.counters);
	set_variable(ENV_PACERS, join_cpus(&run->pacers));
	if (run->options.flags & PMUTAP_F_TABLES)
		exit_if_failed(daemon_start(&session));
	set_variable(ENV_SESSION, session);
}

static int run_main(int argc, char **argv)
{
	struct run run = {};
	char **command;
	int error;

	parse_options(&run, argc, argv);
	command = argv + optind;
	check_device(&run.options);
	check_program(command[0], run.strict);
	set_environment(&run);
	free(run.pacers.cpus);

	execvp(command[0], command);
	error = errno;
	pr_error("cannot run %s: %s", command[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

DEFINE_COMMAND(run, "run an unmodified perf client on the module", run_main);
