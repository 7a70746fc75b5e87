/* SPDX-License-Identifier: GPL-2.0-only */
/* How a subcommand makes itself known to main.c. */
#ifndef PMUTAP_COMMANDS_COMMAND_H
#define PMUTAP_COMMANDS_COMMAND_H

#include "commands/die.h"

/**
 * struct command - a subcommand of pmutap
 * @name: what the user types
 * @summary: one line for `pmutap --help`
 * @run: gets "pmutap NAME" as argv[0], ready for getopt_long(), and returns
 *	the exit status
 */
struct command {
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv);
};

extern const struct command __start_pmutap_commands[], __stop_pmutap_commands[];

/* The linker gathers the commands, so adding one is adding a file. */
#define DEFINE_COMMAND(_name, _summary, _run)				\
	static const struct command command_##_name			\
	__attribute__((used, section("pmutap_commands"), aligned(8))) = { \
		.name = #_name,						\
		.summary = _summary,					\
		.run = _run,						\
	}

#endif
