/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing the arguments of options.  A bad one ends the program with a message. */
#ifndef PMUTAP_COMMANDS_OPTION_H
#define PMUTAP_COMMANDS_OPTION_H

#include <getopt.h>
#include <stdint.h>

#include "events/backend.h"
#include "util/cpus.h"

struct table_layout;

#define BACKEND_HELP \
	"      --backend WHICH     module or perf; by default the module, if it is loaded\n"
#define COUNTERS_HELP \
	"      --counters WAY      direct (the module's driver), shared (the kernel's) or auto\n"

/* getopt_long(), which also refers the user to perf for an option that only perf has. */
int next_option(int argc, char **argv, const char *letters, const struct option *names);
/* Join two or three tables for getopt_long() into one, to be freed.  @c may be NULL. */
struct option *join_options(const struct option *a, const struct option *b, const struct option *c);

/* A whole number from @least to @most. */
uint64_t option_number(const char *option, const char *text, uint64_t least, uint64_t most);
/* Nanoseconds, from 1.5s, 20ms, 2h and so on; a bare number is seconds. */
uint64_t option_duration(const char *option, const char *text);
/* Bytes, from 512K, 1.5G and so on. */
uint64_t option_size(const char *option, const char *text);
/* Millionths, from 5 or 0.5%. */
uint64_t option_percent(const char *option, const char *text);

/* A list such as 0,2-5. */
struct cpu_list option_cpus(const char *option, const char *text);
/* Nanoseconds, likewise; as in perf, a bare number is milliseconds. */
uint64_t option_milliseconds(const char *option, const char *text);

/* These two refer the user to perf for a key, an event or a modifier that only perf has. */
void option_sort_keys(struct table_layout *layout, const char *keys);
void option_events(struct spec_list *list, const char *text);

/* Set *@mode for spec_default_mode(), from --all-user or --all-kernel. */
void option_default_mode(const char **mode, bool user);
enum backend_choice option_backend(const char *text);
enum pmutap_counters option_counters(const char *text);

#endif
