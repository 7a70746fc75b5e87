// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/die.h"
#include "commands/load.h"
#include "output/gaps.h"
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
static void check_fields(const struct profile *profile, const struct event *event, const char *name)
{
	const struct filter *filter = &profile->stream.filter;
	bool by_cpu = filter->cpus.count || profile->by_cpu;
	bool by_time = filter_has_window(filter);
	uint64_t fields = event->attr.sample_type;

	if (by_cpu && !(fields & PERF_SAMPLE_CPU))
		die("the samples in %s do not say which CPU took them; record with -a, -C or --sample-cpu",
		    name);
	if (by_time && !(fields & PERF_SAMPLE_TIME))
		die("the samples in %s have no times, so --time cannot select among them", name);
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

static void check_samples(const struct profile *profile, const char *name)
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
	check_fields(profile, event ?: first_wanted(profile), name);
	if (profile->stream.needs_span)
		die("%s does not say beforehand when it starts and ends, so --time cannot be in percent, nor with + among several recordings; give timestamps, or save it to a file",
		    name);
	if (!event)
		die("none of the %s samples in %s is selected; they span %.6f to %.6f, and `pmutap report --sort thread` lists their threads%s",
		    format_count(profile->stream.totals.samples).text, name,
		    profile->stream.span.first / 1e9, profile->stream.span.last / 1e9,
		    filter_has(&profile->stream.filter, TIME_ABSOLUTE) ?
		    "; a time from the first sample starts with +" : "");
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
	if (S_ISDIR(status->st_mode))
		die("%s is a directory; if `perf record --threads` made it, pipe `perf inject -i DIRECTORY -o -` to `-i -`",
		    path);
	if (isatty(fileno(file)))
		die("%s is a terminal; pipe a recording in, as from `pmutap record -o -`", path);
	return file;
}

/* Returns whether it can be read again. */
static bool read_recording(struct sample_stream *stream, const char *path)
{
	static char buffer[READ_BUFFER];
	struct stat status;
	FILE *file = open_recording(path, &status);
	bool rewound;
	off_t start;

	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	start = ftello(file);
	if (S_ISREG(status.st_mode))
		stream->machine.dsos.recorded = status.st_mtime;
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

struct profile *load_profile(const struct input *input, const struct path_list *list)
{
	struct profile *profile = profile_new(&input->options);
	bool repeatable = read_all(&profile->stream, list), misread = stream_misread_code(&profile->stream);

	if (repeatable && (profile->stream.needs_span || misread)) {
		struct profile *first = profile;

		profile = profile_new(&input->options);
		stream_inherit(&profile->stream, &first->stream);
		profile_free(first);
		read_all(&profile->stream, list);
	} else if (misread) {
		pr_warning("generated code has moved in %s, which cannot be read twice, so some may have another's name; save it to a file",
			   path_list_name(list));
	}
	if ((input->needs_date || filter_has(&input->options.filter, TIME_DATE)) &&
	    !profile->stream.filter.dated)
		die("%s does not say what date its clock stands for; use relative or monotonic times, or give perf record -k mono",
		    path_list_name(list));
	check_samples(profile, path_list_name(list));
	if (input->needs_waits)
		check_waits(profile, path_list_name(list));
	if (input->blame)
		profile_blame(profile);
	return profile;
}
