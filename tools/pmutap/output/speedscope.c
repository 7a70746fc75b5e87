// SPDX-License-Identifier: GPL-2.0-only
/*
 * speedscope's JSON, with a "sampled" profile for each command or thread, heaviest first.  The
 * samples are in order of time, one thread after another.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "output/export.h"
#include "util/alloc.h"
#include "util/text.h"

/* Samples in a row that have one stack. */
struct run {
	const struct moment *first;
	uint64_t weight;
};

struct track {
	const char *name;
	uint64_t weight;
	struct run *runs;
	size_t count, capacity;
};

static void add_to_track(struct dict *tracks, const struct moment *moment,
			 const struct tree_options *options)
{
	const char *name = thread_name(moment->thread, options->threads);
	struct track *track = dict_get(tracks, &name, sizeof(name), NULL);
	const struct moment *last = track->count ? track->runs[track->count - 1].first : NULL;
	uint64_t weight = options->count_samples ? moment->records : moment->weight;

	if (!last || last->stack != moment->stack || last->state != moment->state)
		*ARRAY_PUSH(track->runs, track->count, track->capacity) = (struct run){ moment };
	track->runs[track->count - 1].weight += weight;
	track->weight += weight;
	track->name = name;
}

static void put_frame(FILE *out, struct dict *names, const char *name, bool first)
{
	fprintf(out, "%c%u", first ? '[' : ',', dict_index(dict_get(names, &name, sizeof(name), NULL)));
}

static void put_track(const struct export *export, const struct track *track, struct dict *names)
{
	bool nanoseconds = event_is_clock(export->event) && !export->tree.count_samples;
	struct frame_list frames = {};
	FILE *out = export->out;

	fputs("{\"type\":\"sampled\",\"name\":", out);
	text_put_json(out, track->name);
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\n\"samples\":[",
		nanoseconds ? "nanoseconds" : "none", track->weight);
	for (size_t i = 0; i < track->count; i++) {
		const struct moment *moment = track->runs[i].first;

		stack_frames(&export->profile->stream.stacks, moment->stack->locations,
			     moment->stack->depth, &frames);
		fputs(i ? "," : "", out);
		if (moment->state)
			put_frame(out, names, state_label(moment->state), true);
		for (size_t j = frames.count; j--;)
			put_frame(out, names, frames.frames[j]->function,
				  !moment->state && j + 1 == frames.count);
		fputc(']', out);
	}
	fputs("],\n\"weights\":[", out);
	for (size_t i = 0; i < track->count; i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", track->runs[i].weight);
	fputs("]}", out);
	free(frames.frames);
}

static int heaviest_track_first(const void *left, const void *right)
{
	const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;

	return ORDER(b->weight, a->weight) ?: ORDER(dict_index(a), dict_index(b));
}

static void put_tracks(const struct export *export, struct dict *names)
{
	const struct moment **moments = history_by_thread(export->profile->history, export->event);
	struct dict tracks = DICT_OF(struct track);
	struct track *track, **sorted;

	for (size_t i = 0; moments[i]; i++)
		add_to_track(&tracks, moments[i], &export->tree);
	sorted = xcalloc(tracks.count + 1, sizeof(*sorted));
	dict_for_each(&tracks, track)
		sorted[dict_index(track)] = track;
	qsort(sorted, tracks.count, sizeof(*sorted), heaviest_track_first);
	for (size_t i = 0; i < tracks.count; i++) {
		put_track(export, sorted[i], names);
		fputs(sorted[i + 1] ? ",\n" : "\n", export->out);
		free(sorted[i]->runs);
	}
	free(sorted);
	free(moments);
	dict_clear(&tracks);
}

int export_speedscope(const struct export *export)
{
	FILE *out = export->out;
	struct dict names = {};
	const char **name;

	stack_table_name(&export->profile->stream.stacks);
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
	      "\"exporter\":\"pmutap\",\"activeProfileIndex\":0,\"name\":", out);
	text_put_json(out, export->title);
	fputs(",\n\"profiles\":[\n", out);
	put_tracks(export, &names);
	fputs("],\n\"shared\":{\"frames\":[", out);
	dict_for_each(&names, name) {
		fputs(dict_index(name) ? ",\n{\"name\":" : "\n{\"name\":", out);
		text_put_json(out, *(const char *const *)dict_key(&names, name));
		fputc('}', out);
	}
	fputs("\n]}}\n", out);
	dict_clear(&names);
	return 0;
}
