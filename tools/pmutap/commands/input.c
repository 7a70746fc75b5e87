// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "commands/die.h"
#include "commands/input.h"
#include "commands/option.h"
#include "commands/perf_options.h"
#include "commands/perf_values.h"
#include "util/alloc.h"
#include "util/text.h"

/* Of the date and time in the name of a rotated file. */
#define SERIES_DIGITS	14

static const struct option options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "event", required_argument, NULL, 'e' },
	{ "comms", required_argument, NULL, 'c' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "dsos", required_argument, NULL, 'd' },
	{ "symbols", required_argument, NULL, 'S' },
	{ "force", no_argument, NULL, 'f' },
	{ "demangle", no_argument, NULL, OPT_DEMANGLE },
	{ "pid", required_argument, NULL, OPT_PID },
	{ "tid", required_argument, NULL, OPT_TID },
	{ "time", required_argument, NULL, OPT_TIME },
	{ "state", required_argument, NULL, OPT_STATE },
	{ "symfs", required_argument, NULL, OPT_SYMFS },
	{ "kallsyms", required_argument, NULL, OPT_KALLSYMS },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "inline", no_argument, NULL, OPT_INLINE },
	{ "no-inline", no_argument, NULL, OPT_NO_INLINE },
	{ "no-demangle", no_argument, NULL, OPT_NO_DEMANGLE },
	{ "python", required_argument, NULL, OPT_PYTHON },
	{}
};

static const char input_help[] =
	"What to read:\n"
	"  -i, --input FILE       the recording (perf.data); - is standard input. Several,\n"
	"                         here or after the options, are added up\n"
	"  -e, --event NAME       only this event; may be repeated\n"
	"  -c, --comms NAME,...   only threads with these names\n"
	"      --pid PID,...      only these processes\n"
	"      --tid TID,...      only these threads\n"
	"  -d, --dsos FILE,...    only the samples taken in these programs and libraries\n"
	"  -S, --symbols NAME,... only those taken in these functions\n"
	"  -C, --cpu CPUS         only these CPUs, as in 0,2-5\n"
	"      --time FROM,UNTIL  only this span: +1.5,+3 from the first sample, 10%-20%,\n"
	"                         monotonic seconds, or local dates: 2027-01-15T09:30:05.25\n"
	"      --state STATE,...  only running, runnable or blocked time (wall-clock)\n"
	"\n"
	"Symbols:\n"
	"      --symfs DIR        the recorded machine's files are under DIR\n"
	"      --kallsyms FILE    a copy of its /proc/kallsyms\n"
	"  -k, --vmlinux FILE     its kernel, with symbols\n"
	"      --[no-]inline      give inlined functions frames of their own\n"
	"      --no-demangle      leave C++ and Rust names as the linker has them\n"
	"      --python VIEW      mixed: Python's frames among the native ones (default);\n"
	"                         only: those alone; all: the interpreter's own too\n";

void show_input_help(const char *help)
{
	printf("%s%s", help, input_help);
	exit(EXIT_SUCCESS);
}

int input_getopt(int argc, char **argv, const char *letters, const struct option *own)
{
	struct option *all = join_options(options, own, NULL);
	int option = next_option(argc, argv, intern_printf("i:e:c:C:d:S:k:f%s", letters), all);

	free(all);
	return option;
}

static void add_id(struct dict *set, const char *option, const char *text)
{
	int id = option_number(option, text, 0, INT32_MAX);

	dict_get(set, &id, sizeof(id), NULL);
}

static unsigned int parse_state(const char *text)
{
	for (int state = PMUTAP_THREAD_RUNNING; state < NR_STATES; state++)
		if (!strcmp(text, state_name(state)))
			return state;
	if (!strcmp(text, "waiting"))
		return PMUTAP_THREAD_RUNNABLE;
	die_usage("--state wants running, runnable (waiting for a CPU) or blocked, not '%s'", text);
}

static enum python_view parse_python_view(const char *text)
{
	static const char * const views[] = { [PYTHON_MIXED] = "mixed", [PYTHON_ONLY] = "only", [PYTHON_ALL] = "all" };

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (!strcmp(text, views[i]))
			return i;
	die_usage("--python wants mixed, only or all, not '%s'", text);
}

static void add_to_filter(struct filter *filter, int option, const char *list)
{
	char *copy = xstrdup(list), *rest = copy, *item;

	while ((item = strsep(&rest, ","))) {
		if (option == OPT_PID)
			add_id(&filter->pids, "--pid", item);
		else if (option == OPT_TID)
			add_id(&filter->tids, "--tid", item);
		else if (option == OPT_STATE)
			filter->states |= 1U << parse_state(item);
		else
			dict_get(option == 'd' ? &filter->dsos : option == 'S' ? &filter->symbols : &filter->comms,
				 item, strlen(item), NULL);
	}
	free(copy);
}

/* A double has too few digits for the nanoseconds of a clock that counts from 1970. */
static uint64_t parse_timestamp(const char *text)
{
	size_t whole = strspn(text, "0123456789");

	if (!whole || whole > 10 || text[whole] != '.' ||
	    text[whole + 1 + strspn(text + whole + 1, "0123456789")])
		return option_duration("--time", text);
	return strtoull(text, NULL, 10) * NSEC_PER_SEC +
	       (text[whole + 1] ? option_duration("--time", text + whole) : 0);
}

/* Local time, or UTC if it ends in Z.  Returns false if @text does not start with a date. */
static bool parse_date(const char *text, uint64_t *date)
{
	struct tm fields = { .tm_isdst = -1 };
	const char *day = strptime(text, "%F", &fields), *rest;
	size_t fraction;
	time_t seconds;

	if (!day)
		return false;
	rest = *day == 'T' || *day == ' ' ? strptime(day + 1, "%T", &fields) : NULL;
	fraction = rest && *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
	if (!rest || (rest[fraction] && strcmp(rest + fraction, "Z")))
		die_usage("--time wants a date as in 2027-01-15T09:30:05.25, local or with Z, not '%s'", text);
	seconds = rest[fraction] ? timegm(&fields) : mktime(&fields);
	*date = max(seconds, 0L) * NSEC_PER_SEC + parse_timestamp(intern_printf("0%.*s", (int)fraction, rest));
	return true;
}

static struct time_bound parse_bound(const char *text)
{
	uint64_t date;

	if (!*text)
		return (struct time_bound){ TIME_OPEN, 0 };
	if (parse_date(text, &date))
		return (struct time_bound){ TIME_DATE, date };
	/* `pmutap waits` shows such a time for a wait that began before the first sample. */
	if (*text == '-' && strspn(text + 1, "0123456789.") == strlen(text + 1))
		return (struct time_bound){ TIME_RELATIVE, -option_duration("--time", text + 1) };
	if (strchr(text, '%'))
		return (struct time_bound){ TIME_SHARE, option_percent("--time", text) };
	if (*text == '+')
		return (struct time_bound){ TIME_RELATIVE, option_duration("--time", text + 1) };
	return (struct time_bound){ TIME_ABSOLUTE, parse_timestamp(text) };
}

static void parse_time(struct filter *filter, const char *text)
{
	char *from = xstrdup(text), *until = strchr(from, ',') ?: strchr(from, '-');

	if (time_is_perfs(text))
		refer_value_to_perf("time", intern_printf("--time %s", text));
	if (!until)
		die_usage("--time wants FROM,UNTIL, as in +1.5,+3 or 10%%-20%%, not '%s'", text);
	*until++ = '\0';
	filter->from = parse_bound(from);
	filter->until = parse_bound(until);
	if (filter->from.base == filter->until.base &&
	    (int64_t)(filter->from.value - filter->until.value) > 0)
		die_usage("--time '%s' ends before it starts", text);
	free(from);
}

static const char *existing(const char *option, const char *path, bool directory)
{
	struct stat status;

	if (stat(path, &status) || access(path, R_OK))
		die("%s %s: %s", option, path, strerror(errno));
	if (directory ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
		die("%s wants a %s, which %s is not", option, directory ? "directory" : "file", path);
	return path;
}

static void add_cpus(struct filter *filter, const char *text)
{
	for (size_t i = 0; i < filter->cpus.count; i++)
		text = intern_printf("%s,%d", text, filter->cpus.cpus[i]);
	free(filter->cpus.cpus);
	filter->cpus = option_cpus("--cpu", text);
}

static void warn_if_repeated(const char *option, bool given, const char *argument)
{
	if (given)
		pr_warning("%s takes one value; using only the last, %s", option, argument);
}

/* `record --switch-output` leaves no file under the name that it was given, but many with the time added. */
static bool add_series(struct path_list *list, const char *path)
{
	const char *name = basename(path), *directory = intern_printf("%.*s", (int)(name - path), path);
	size_t before = list->count, length = strlen(name);
	struct dirent **entries = NULL;
	int count = scandir(*directory ? directory : ".", &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		const char *entry = entries[i]->d_name;

		if (starts_with(entry, name) && entry[length] == '.' &&
		    strspn(entry + length + 1, "0123456789") >= SERIES_DIGITS &&
		    !entry[length + 1 + strspn(entry + length + 1, "0123456789")])
			*ARRAY_PUSH(list->paths, list->count, list->capacity) = intern_printf("%s%s", directory, entry);
		free(entries[i]);
	}
	free(entries);
	return list->count > before;
}

bool path_list_find(struct path_list *list, const char *path)
{
	bool is_there = !strcmp(path, "-") || !access(path, F_OK);

	if (!is_there && add_series(list, path))
		return true;
	*ARRAY_PUSH(list->paths, list->count, list->capacity) = path;
	return is_there;
}

bool recording_exists(const char *path)
{
	struct path_list list = {};
	bool found = path_list_find(&list, path);

	free(list.paths);
	return found;
}

void path_list_add(struct path_list *list, const char *path)
{
	size_t before = list->count;

	if (!strcmp(path, "-") && path_list_has(list, path))
		die_usage("only one recording can come from standard input");
	path_list_find(list, path);
	if (strcmp(list->paths[before], path))
		pr_note("reading the series %s.*, of %zu files", path, list->count - before);
}

bool path_list_has(const struct path_list *list, const char *path)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->paths[i], path))
			return true;
	return false;
}

void input_option(struct input *input, int option, const char *argument)
{
	struct symbol_options *symbols = &input->options.symbols;
	struct filter *filter = &input->options.filter;

	switch (option) {
	case 'i':
		path_list_add(&input->recordings, argument);
		break;
	case 'e':
		dict_get(&filter->events, argument, strlen(argument), NULL);
		break;
	case 'f':
		/* perf asks this before it reads another user's file. */
		break;
	case 'c':
	case 'd':
	case 'S':
	case OPT_PID:
	case OPT_TID:
	case OPT_STATE:
		add_to_filter(filter, option, argument);
		break;
	case 'C':
		add_cpus(filter, argument);
		break;
	case OPT_TIME:
		warn_if_repeated("--time", filter_has_window(filter), argument);
		parse_time(filter, argument);
		break;
	case OPT_SYMFS:
		warn_if_repeated("--symfs", symbols->symfs, argument);
		symbols->symfs = existing("--symfs", argument, true);
		break;
	case OPT_KALLSYMS:
		warn_if_repeated("--kallsyms", symbols->kallsyms, argument);
		symbols->kallsyms = existing("--kallsyms", argument, false);
		break;
	case 'k':
		warn_if_repeated("--vmlinux", symbols->vmlinux, argument);
		symbols->vmlinux = existing("--vmlinux", argument, false);
		break;
	case OPT_INLINE:
	case OPT_NO_INLINE:
		symbols->inlines = option == OPT_INLINE;
		break;
	case OPT_DEMANGLE:
	case OPT_NO_DEMANGLE:
		symbols->mangled = option == OPT_NO_DEMANGLE;
		break;
	case OPT_PYTHON:
		symbols->python = parse_python_view(argument);
		break;
	default:
		die_usage("for the options, add --help");
	}
}

void input_blame(struct input *input)
{
	input->blame = true;
	input->needs_waits = true;
	input->options.history = true;
}

void input_operands(struct input *input, int count, char **operands)
{
	input->options.symbols.downloads = true;
	for (int i = 0; i < count; i++)
		path_list_add(&input->recordings, operands[i]);
	if (!input->recordings.count)
		path_list_add(&input->recordings, DEFAULT_PATH);
}
