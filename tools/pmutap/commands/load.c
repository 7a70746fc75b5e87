// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/die.h"
#include "commands/load.h"
#include "commands/unmatched.h"
#include "output/gaps.h"
#include "output/header.h"
#include "util/text.h"

#define READ_BUFFER	(256 * 1024)
#define MOST_LISTED	16

static const char *name_of(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

const char *path_list_name(const struct path_list *list)
{
	if (list->count == 1)
		return name_of(list->paths[0]);
	return intern_printf("%s with %zu more", name_of(list->paths[0]), list->count - 1);
}

const struct event *next_wanted_event(const struct profile *profile, const struct event *previous)
{
	for (size_t i = 0; i < profile->stream.events.count; i++) {
		const struct event *event = profile->stream.events.events[i];

		if (!previous && event->samples &&
		    filter_wants_event(&profile->stream.filter, event))
			return event;
		if (event == previous)
			previous = NULL;
	}
	return NULL;
}

/* A filter on what the samples do not carry would silently drop them all. */
static void check_fields(const struct input *input, const struct profile *profile, const struct event *event,
			 const char *name)
{
	const struct filter *filter = &profile->stream.filter;
	bool by_cpu = filter->cpus.count || profile->by_cpu;
	bool by_time = filter_has_window(filter) || profile->time_quantum;
	uint64_t fields = event->attr.sample_type;

	if (by_cpu && !(fields & PERF_SAMPLE_CPU))
		die("the samples in %s do not say which CPU took them; record with -a, -C or --sample-cpu",
		    name);
	if (by_time && !(fields & PERF_SAMPLE_TIME))
		die("the samples in %s have no times, so they cannot be selected or sorted by time", name);
	if (input->needs_cgroups && !(fields & PERF_SAMPLE_CGROUP))
		die("the samples in %s do not name their cgroups; record with --all-cgroups", name);
	if (filter->states & ~(1U << PMUTAP_THREAD_RUNNING) && !(fields & PERF_SAMPLE_WEIGHT))
		die("%s has only running time; record with -e wall-clock to see waits", name);
	if ((by_cpu || by_time) && event->summed)
		pr_warning("%s is aggregated, so each stack counts wholly for the time and the CPU of its first sample; record without --aggregate to divide by those",
			   name);
}

static void check_event_exists(const struct profile *profile, const char *wanted, const char *name)
{
	const char *names = "";
	size_t listed = 0;

	for (size_t i = 0; i < profile->stream.events.count; i++) {
		const struct event *event = profile->stream.events.events[i];

		if (event_is_named(event, wanted))
			return;
		if (event->whole == event && listed < MOST_LISTED)
			names = intern_printf("%s%s%s", names, listed++ ? ", " : "", event->name);
	}
	die("%s has no event '%s', only %s", name, wanted, names);
}

static const struct event *first_wanted(const struct profile *profile)
{
	size_t i = 0;

	while (!filter_wants_event(&profile->stream.filter, profile->stream.events.events[i]))
		i++;
	return profile->stream.events.events[i]->whole;
}

static void check_samples(const struct input *input, struct profile *profile, const char *name)
{
	const struct dict *names = &profile->stream.filter.events;
	const struct event *event = next_wanted_event(profile, NULL);
	const void *wanted;

	if (!profile->stream.totals.samples)
		gaps_advise(&profile->stream, NULL, NULL);
	if (!profile->stream.totals.samples && profile->stream.totals.has_trace)
		die("%s has a hardware trace and no samples; make samples of it with `perf inject --itrace=i100us`",
		    name);
	if (!profile->stream.totals.samples && gaps_lost(&profile->stream))
		die("%s has no samples, because all of them were lost", name);
	if (!profile->stream.totals.samples)
		die("%s has no samples; record for longer, at a higher rate (-F), or something that runs",
		    name);
	dict_for_each(names, wanted)
		check_event_exists(profile, dict_key(names, wanted), name);
	check_fields(input, profile, event ?: first_wanted(profile), name);
	if (profile->stream.needs_span)
		die("%s does not say beforehand when it starts and ends, so --time cannot be in percent, nor with + among several recordings; give timestamps, or save it to a file",
		    name);
	if (!event && filter_looks_at_code(&profile->stream.filter))
		die("none of the %s samples in %s is selected; %s",
		    format_count(profile->stream.totals.samples).text, name, why_no_code_matches(profile));
	if (!event)
		die("none of the %s samples in %s is selected; they span %.6f to %.6f, and `pmutap report --sort thread` lists their threads%s",
		    format_count(profile->stream.totals.samples).text, name,
		    profile->stream.span.first / 1e9, profile->stream.span.last / 1e9,
		    filter_has(&profile->stream.filter, TIME_ABSOLUTE) ?
		    "; a time from the first sample starts with +" : "");
	warn_of_unmatched(profile, name);
}

const struct event *event_with_waits(const struct profile *profile)
{
	const struct event *event = next_wanted_event(profile, NULL);

	while (event && !event_describes_waits(event))
		event = next_wanted_event(profile, event);
	return event;
}

static void check_waits(const struct profile *profile, const char *name)
{
	const struct event *event = event_with_waits(profile);

	if (event && !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		pr_warning("%s has no call chains, so it cannot say where threads wait; record with -g", name);
	if (event)
		return;
	while ((event = next_wanted_event(profile, event)))
		if (event_has_states(event))
			die("the wall clock in %s does not describe its waits; record again with this pmutap and its module",
			    name);
	die("%s has only running time; record with -g -e wall-clock to see waits", name);
}

static FILE *open_recording(const char *path, struct stat *status)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : fdopen(dup(STDIN_FILENO), "r");

	if (!file && errno == ENOENT)
		die("there is no %s; make one with `pmutap record`, or name another", path);
	if (!file || fstat(fileno(file), status))
		die("cannot open %s: %s%s", path, strerror(errno),
		    errno == EACCES ? "; a recording belongs to the user who made it" : "");
	if (isatty(fileno(file)))
		die("%s is a terminal; pipe a recording in, as from `pmutap record -o -`", path);
	return file;
}

/* Returns whether it can be read again. */
static bool read_recording(struct sample_stream *stream, const char *path)
{
	static char buffer[READ_BUFFER];
	struct stat status, head;
	FILE *file = open_recording(path, &status);
	bool rewound;
	off_t start;

	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	start = ftello(file);
	if (S_ISREG(status.st_mode) || (S_ISDIR(status.st_mode) && !fstatat(fileno(file), "data", &head, 0)))
		stream->machine.dsos.recorded = S_ISDIR(status.st_mode) ? head.st_mtime : status.st_mtime;
	if (S_ISDIR(status.st_mode)) {
		fclose(file);
		exit_if_failed(stream_read_directory(stream, path));
		return true;
	}
	exit_if_failed(stream_read(stream, file, name_of(path)));
	rewound = start >= 0 && !fseeko(file, start, SEEK_SET) && !fflush(file);
	fclose(file);
	return rewound;
}

static bool read_all(struct sample_stream *stream, const struct path_list *list)
{
	bool repeatable = true;

	for (size_t i = 0; i < list->count; i++) {
		if (i)
			stream_next_recording(stream);
		repeatable &= read_recording(stream, list->paths[i]);
	}
	return repeatable;
}

static bool are_files(const struct path_list *list)
{
	struct stat status;

	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->paths[i], "-") ||
		    (!stat(list->paths[i], &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
			return false;
	return true;
}

void show_headers(const struct path_list *list, bool more)
{
	if (more && !are_files(list))
		die_usage("--header reads a recording twice; save it to a file, or give --header-only");
	for (size_t i = 0; i < list->count; i++) {
		struct profile *profile = profile_new(&(struct profile_options){});

		profile->stream.skims = true;
		profile->stream.header_only = true;
		read_recording(&profile->stream, list->paths[i]);
		list_header(stdout, name_of(list->paths[i]), &profile->stream);
		profile_free(profile);
	}
}

static struct profile *new_profile(const struct input *input, bool skims)
{
	struct profile *profile = profile_new(&input->options);

	profile->stream.skims = skims;
	if (input->consumer && !skims) {
		stream_add_consumer(&profile->stream, input->consumer);
		input->on_stream(input->consumer->context, &profile->stream);
	}
	return profile;
}

/*
 * The span of the samples, and the names of generated code, may be known only at the end.  Where that
 * matters the files are read again.  A consumer cannot start again, so for its sake they are skimmed first.
 */
static struct profile *read_profile(const struct input *input, const struct path_list *list)
{
	bool skims = input->consumer && are_files(list);
	struct profile *first = new_profile(input, skims), *second;
	bool repeatable = read_all(&first->stream, list), misread = stream_misread_code(&first->stream);

	if (input->consumer)
		repeatable = skims;
	if (!repeatable && misread)
		pr_warning("generated code has moved in %s, which cannot be read twice, so some may have another's name; save it to a file",
			   path_list_name(list));
	if (!repeatable || !(skims || first->stream.needs_span || misread))
		return first;
	second = new_profile(input, false);
	stream_inherit(&second->stream, &first->stream);
	profile_free(first);
	read_all(&second->stream, list);
	return second;
}

struct profile *load_profile(const struct input *input, const struct path_list *list)
{
	struct profile *profile = read_profile(input, list);

	if ((input->needs_date || filter_has(&input->options.filter, TIME_DATE)) &&
	    !profile->stream.filter.dated)
		die("%s does not say what date its clock stands for; use relative or monotonic times, or give perf record -k mono",
		    path_list_name(list));
	if (profile->stream.totals.samples || !input->may_be_empty)
		check_samples(input, profile, path_list_name(list));
	if (input->needs_waits)
		check_waits(profile, path_list_name(list));
	if (input->blame)
		profile_blame(profile);
	return profile;
}
