// SPDX-License-Identifier: GPL-2.0-only
/* Find the subcommand and run it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/die.h"
#include "commands/perf_options.h"
#include "util/alloc.h"

#ifndef PMUTAP_VERSION
#define PMUTAP_VERSION "unknown"
#endif

#define for_each_command(command) \
	for (command = __start_pmutap_commands; command < __stop_pmutap_commands; command++)

static void usage(FILE *out)
{
	const struct command *command;

	fputs("Examples:\n"
	      "  pmutap record -g -- make          profile a command, with call chains\n"
	      "  pmutap report                     show the hottest functions\n"
	      "  pmutap export --format svg        draw a flame graph\n"
	      "\n"
	      "Usage: pmutap COMMAND [OPTION...]\n"
	      "\n", out);
	for_each_command(command)
		fprintf(out, "  %-8s %s\n", command->name, command->summary);
	fputs("\n`pmutap COMMAND --help` says more.\n", out);
}

static int run(const char *name, int argc, char **argv)
{
	const struct command *command;
	static char title[32];

	for_each_command(command) {
		if (strcmp(command->name, name))
			continue;
		snprintf(title, sizeof(title), "pmutap %s", name);
		argv[0] = title;
		return command->run(argc, argv);
	}
	refer_command_to_perf(argc, argv);
	pr_error("there is no command '%s'; `pmutap --help` lists them", name);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	const char *name = argv[1];

	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(name, "help") && argc > 2)
		return run(argv[2], 2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(name, "help") || !strcmp(name, "--help") || !strcmp(name, "-h")) {
		usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(name, "version") || !strcmp(name, "--version")) {
		puts("pmutap " PMUTAP_VERSION);
		return EXIT_SUCCESS;
	}
	return run(name, argc - 1, argv + 1);
}

/*
 * Whatever we opened next would take a closed standard descriptor's place, and
 * get our messages.  The stand-ins fail as closed ones do, and no command sees them.
 */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) != fd)
			die("cannot open /dev/null: %s", strerror(errno));
}

int main(int argc, char **argv)
{
	int status;

	fill_standard_descriptors();
	status = dispatch(argc, argv);
	if (fflush(stdout))
		die("cannot write to standard output: %s", strerror(errno));
	return status;
}
