// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Firefox Profiler's "processed" JSON, in version 47, which it upgrades to its newest.  Each
 * thread has tables of its own, and a table is an array for each column.  The profile names no
 * library, so the reader asks no symbol server.
 */
#include <stdlib.h>

#include "output/export.h"
#include "output/wait_text.h"
#include "util/alloc.h"
#include "util/text.h"

#define NONE	(-1)

/* The states have their own numbers; a running thread in the kernel has one more. */
enum {
	CATEGORY_OTHER,
	CATEGORY_KERNEL = NR_STATES,
};

static const char meta[] =
	"\"version\":27,\"preprocessedProfileVersion\":47,\"processType\":0,\"stackwalk\":1,\n"
	"\"symbolicated\":true,\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\n"
	"\"categories\":[\n"
	"{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},\n"
	"{\"name\":\"Running\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},\n"
	"{\"name\":\"Runnable\",\"color\":\"red\",\"subcategories\":[\"Other\"]},\n"
	"{\"name\":\"Blocked\",\"color\":\"lightblue\",\"subcategories\":[\"Other\"]},\n"
	"{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}],\n"
	"\"markerSchema\":[{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],\n"
	"\"chartLabel\":\"{marker.data.on}\",\n"
	"\"tableLabel\":\"{marker.data.where}: {marker.data.on}, woken by {marker.data.waker}\",\"data\":[\n"
	"{\"key\":\"where\",\"label\":\"Where\",\"format\":\"string\",\"searchable\":true},\n"
	"{\"key\":\"on\",\"label\":\"On\",\"format\":\"string\",\"searchable\":true},\n"
	"{\"key\":\"waker\",\"label\":\"Woken by\",\"format\":\"string\",\"searchable\":true},\n"
	"{\"key\":\"from\",\"label\":\"From\",\"format\":\"string\",\"searchable\":true}]}]";

/* The keys of dictionaries, whose entries' numbers are the tables' rows. */
struct frame_row {
	int64_t function, category;
};

struct stack_row {
	int64_t prefix, frame, category;
};

struct sample_row {
	int64_t stack;
	double time, weight;
};

struct marker {
	struct wait *wait;
	enum pmutap_thread_state state;
	int64_t name;
};

struct track {
	const struct export *export;
	uint64_t origin;
	struct dict strings;		/* the first ones are the functions */
	size_t nr_functions;
	struct dict frames, stacks;
	struct sample_row *samples;
	size_t nr_samples, samples_capacity;
	struct marker *markers;
	size_t nr_markers, markers_capacity;
};

/* A column of @count rows, each printed from an expression in i. */
#define PUT_COLUMN(out, name, count, format, value) do {	\
	fputs("\"" name "\":[", out);				\
	for (size_t i = 0; i < (count); i++) {			\
		fputs(i ? "," : "", out);			\
		fprintf(out, format, value);			\
	}							\
	fputs("],", out);					\
} while (0)

#define ROW(type, dict)	((const struct type *)dict_key(&(dict), (dict).values[i]))

static int64_t row_of(struct dict *table, const void *key, size_t size)
{
	return dict_index(dict_get(table, key, size, NULL));
}

static int64_t string_of(struct track *track, const char *interned)
{
	return row_of(&track->strings, &interned, sizeof(interned));
}

static double time_of(const struct track *track, uint64_t time)
{
	return (time - min(time, track->origin)) / 1e6;
}

static int64_t push_frame(struct track *track, int64_t prefix, const char *function, int category)
{
	struct frame_row frame = { string_of(track, function), category };
	struct stack_row stack = { prefix, row_of(&track->frames, &frame, sizeof(frame)), category };

	return row_of(&track->stacks, &stack, sizeof(stack));
}

static int64_t stack_of(struct track *track, const struct moment *moment, struct frame_list *frames)
{
	int state = moment->state ?: PMUTAP_THREAD_RUNNING;
	int64_t stack = moment->state ? push_frame(track, NONE, state_label(state), state) : NONE;

	stack_frames(&track->export->profile->stream.stacks, moment->stack->locations,
		     moment->stack->depth, frames);
	for (size_t i = frames->count; i--;) {
		bool kernel = state == PMUTAP_THREAD_RUNNING && dso_in_kernel(frames->frames[i]->dso);

		stack = push_frame(track, stack, frames->frames[i]->function,
				   kernel ? CATEGORY_KERNEL : state);
	}
	return stack;
}

static bool weighs_time(const struct export *export)
{
	return event_is_clock(export->event) && !export->tree.count_samples;
}

/* Events that are no time are scaled, so that the weights add up to the number of samples. */
static double weight_of(const struct export *export, const struct moment *moment)
{
	if (export->tree.count_samples)
		return moment->records;
	if (weighs_time(export))
		return moment->weight / 1e6;
	return (double)moment->weight * export->event->samples / export->event->weight;
}

static void add_sample(struct track *track, int64_t stack, uint64_t time, double weight)
{
	double last = track->nr_samples ? track->samples[track->nr_samples - 1].time : 0;

	*ARRAY_PUSH(track->samples, track->nr_samples, track->samples_capacity) =
		(struct sample_row){ stack, max(time_of(track, time), last), weight };
}

/* The reader draws a sample up to its neighbours, so a wait has one at either end. */
static void add_moment(struct track *track, const struct moment *moment, struct frame_list *frames)
{
	struct time_span span = moment_span(moment);
	double weight = weight_of(track->export, moment);
	int64_t stack = stack_of(track, moment, frames);

	if (span.first < span.last) {
		weight /= 2;
		add_sample(track, stack, span.first, weight);
	}
	add_sample(track, stack, span.last, weight);
}

static void add_markers(struct track *track, struct wait *wait)
{
	for (int state = PMUTAP_THREAD_BLOCKED; state > PMUTAP_THREAD_RUNNING; state--) {
		struct time_span part = wait_part(wait, state);

		if (part.first < part.last)
			*ARRAY_PUSH(track->markers, track->nr_markers, track->markers_capacity) =
				(struct marker){ wait, state, string_of(track, intern(state_name(state))) };
	}
}

static void put_field(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\"%s\":", key);
	text_put_json(out, text);
}

static void put_markers(FILE *out, const struct track *track)
{
	const struct marker *markers = track->markers;
	size_t count = track->nr_markers;

	fputs("\"markers\":{", out);
	PUT_COLUMN(out, "name", count, "%ld", markers[i].name);
	PUT_COLUMN(out, "startTime", count, "%.6f",
		   time_of(track, wait_part(markers[i].wait, markers[i].state).first));
	PUT_COLUMN(out, "endTime", count, "%.6f",
		   time_of(track, wait_part(markers[i].wait, markers[i].state).last));
	PUT_COLUMN(out, "phase", count, "%s", "1");
	PUT_COLUMN(out, "category", count, "%d", markers[i].state);
	fputs("\"data\":[", out);
	for (size_t i = 0; i < count; i++) {
		struct wait_text text = wait_text(&track->export->profile->stream.stacks, markers[i].wait);

		fputs(i ? ",\n{\"type\":\"Wait\"" : "{\"type\":\"Wait\"", out);
		put_field(out, "where", text.place);
		put_field(out, "on", markers[i].state == PMUTAP_THREAD_BLOCKED ? text.on : "a CPU");
		put_field(out, "waker", text.waker);
		put_field(out, "from", text.from);
		fputc('}', out);
	}
	fprintf(out, "],\"length\":%zu},\n", count);
}

static void put_samples(FILE *out, const struct track *track)
{
	size_t count = track->nr_samples;

	fputs("\"samples\":{", out);
	PUT_COLUMN(out, "stack", count, "%ld", track->samples[i].stack);
	PUT_COLUMN(out, "time", count, "%.6f", track->samples[i].time);
	PUT_COLUMN(out, "weight", count, "%.9g", track->samples[i].weight);
	fprintf(out, "\"weightType\":\"%s\",\"length\":%zu},\n",
		weighs_time(track->export) ? "tracing-ms" : "samples", count);

	count = track->stacks.count;
	fputs("\"stackTable\":{\"prefix\":[", out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "," : "", out);
		if (ROW(stack_row, track->stacks)->prefix == NONE)
			fputs("null", out);
		else
			fprintf(out, "%ld", ROW(stack_row, track->stacks)->prefix);
	}
	fputs("],", out);
	PUT_COLUMN(out, "frame", count, "%ld", ROW(stack_row, track->stacks)->frame);
	PUT_COLUMN(out, "category", count, "%ld", ROW(stack_row, track->stacks)->category);
	PUT_COLUMN(out, "subcategory", count, "%s", "0");
	fprintf(out, "\"length\":%zu},\n", count);
}

/* Ends a table with the columns that pmutap has no use for, each a name and then its value. */
static void put_unused(FILE *out, size_t count, const char * const *columns)
{
	for (; *columns; columns += 2) {
		fprintf(out, "\"%s\":[", columns[0]);
		for (size_t i = 0; i < count; i++)
			fprintf(out, "%s%s", i ? "," : "", columns[1]);
		fputs("],", out);
	}
	fprintf(out, "\"length\":%zu},\n", count);
}

static void put_frames(FILE *out, const struct track *track)
{
	static const char * const of_frames[] = {
		"address", "-1", "inlineDepth", "0", "subcategory", "0", "nativeSymbol", "null",
		"innerWindowID", "null", "implementation", "null", "line", "null", "column", "null", NULL
	};
	static const char * const of_functions[] = {
		"isJS", "false", "relevantForJS", "false", "resource", "-1", "fileName", "null",
		"lineNumber", "null", "columnNumber", "null", NULL
	};
	const void *string;

	fputs("\"frameTable\":{", out);
	PUT_COLUMN(out, "func", track->frames.count, "%ld", ROW(frame_row, track->frames)->function);
	PUT_COLUMN(out, "category", track->frames.count, "%ld", ROW(frame_row, track->frames)->category);
	put_unused(out, track->frames.count, of_frames);
	fputs("\"funcTable\":{", out);
	PUT_COLUMN(out, "name", track->nr_functions, "%zu", i);
	put_unused(out, track->nr_functions, of_functions);
	fputs("\"resourceTable\":{\"lib\":[],\"name\":[],\"host\":[],\"type\":[],\"length\":0},\n"
	      "\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[],\"length\":0},\n"
	      "\"stringArray\":[", out);
	dict_for_each(&track->strings, string) {
		fputs(dict_index(string) ? "," : "", out);
		text_put_json(out, *(const char *const *)dict_key(&track->strings, string));
	}
	fputs("]", out);
}

static void put_track(FILE *out, const struct track *track, const struct thread_label *thread)
{
	fprintf(out, "{\"processType\":\"default\",\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,", thread->pid,
		thread->tid, thread->pid == thread->tid ? "true" : "false");
	fputs("\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,\n"
	      "\"unregisterTime\":null,\"pausedRanges\":[],\"showMarkersInTimeline\":true", out);
	put_field(out, "name", thread->comm);
	put_field(out, "processName", thread->pid == thread->tid ? thread->comm : "process");
	fputs(",\n", out);
	put_samples(out, track);
	put_markers(out, track);
	put_frames(out, track);
	fputc('}', out);
}

/* Takes all the moments of one tid, and returns their number.  The track has its latest name. */
static size_t export_thread(const struct export *export, const struct moment **moments, uint64_t origin)
{
	struct track track = { export, origin };
	struct frame_list frames = {};
	size_t count;

	for (count = 0; moments[count] && same_thread(moments[count], *moments); count++)
		add_moment(&track, moments[count], &frames);
	track.nr_functions = track.strings.count;
	for (size_t i = 0; i < count; i++)
		if (moments[i]->wait && (!i || moments[i]->wait != moments[i - 1]->wait))
			add_markers(&track, moments[i]->wait);
	put_track(export->out, &track, moments[count - 1]->thread);

	free(frames.frames);
	free(track.samples);
	free(track.markers);
	dict_clear(&track.strings);
	dict_clear(&track.frames);
	dict_clear(&track.stacks);
	return count;
}

int export_firefox(const struct export *export)
{
	const struct moment **moments = history_by_thread(export->profile->history, export->event);
	struct sample_stream *stream = &export->profile->stream;
	uint64_t origin = stream->span.first, period = event_fixed_period(export->event);
	FILE *out = export->out;

	stack_table_name(&stream->stacks);
	for (size_t i = 0; moments[i]; i++)
		origin = min(origin, moment_span(moments[i]).first);
	fprintf(out, "{\"libs\":[],\"meta\":{%s,\n\"startTime\":%.3f,\"interval\":%.6f", meta,
		stream->filter.dated ? (origin + stream->filter.date_offset) / 1e6 : 0,
		event_is_clock(export->event) && period ? period / 1e6 : 1);
	put_field(out, "product", export->title);
	fputs("},\n\"threads\":[\n", out);
	for (size_t i = 0; moments[i]; fputs(moments[i] ? ",\n" : "\n", out))
		i += export_thread(export, moments + i, origin);
	fputs("]}\n", out);
	free(moments);
	return 0;
}
