// SPDX-License-Identifier: GPL-2.0-only
/* Read any bytes as perf.data, and write what comes of them in every form. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "output/advice.h"
#include "output/export.h"
#include "output/timeline.h"
#include "output/wait_list.h"

#define RECORD_HEADER	sizeof(struct perf_event_header)

static void write_tree(const struct listing *listing, struct profile *profile,
		       const struct event *event, const struct tree_options *options)
{
	struct tree tree;

	tree_build(&tree, profile, event, options);
	assert(options->focus || tree.root->total == event->weight);
	list_tree(listing, &tree, options->callers);
	tree_free(&tree);
}

static void write_all_forms(FILE *out, struct profile *profile, const struct event *event)
{
	struct export export = { .out = out, .profile = profile, .event = event, .title = "" };
	struct listing listing = { .out = out };
	struct table_layout layout = {};
	struct table *table;
	uint64_t samples = 0;
	int status;

	status = table_layout_parse(&layout, "thread,cpu,state,file,function,line");
	assert(!status);
	table = table_build(profile, event, &layout);
	for (size_t i = 0; i < table->count; i++)
		samples += table->rows[i]->samples;
	assert(samples == event->samples);
	list_summary(&listing, "", event);
	list_table(&listing, table, event);
	list_difference(&listing, table, table, UNIT_EVENTS);
	table_free(table);
	write_tree(&listing, profile, event, &(struct tree_options){ .threads = true });
	write_tree(&listing, profile, event,
		   &(struct tree_options){ .focus = "hidden", .callers = true });
	status = export_folded(&export) ?: export_svg(&export) ?: export_pprof(&export) ?:
		 export_speedscope(&export) ?: export_firefox(&export);
	assert(!status);

	listing.times = TIME_DATE;
	list_timeline(&listing, profile, event, 7);
	list_longest_waits(&listing, profile, event, true);
	list_summed_waits(&listing, profile, event, WAITS_BY_PLACE);
	list_summed_waits(&listing, profile, event, WAITS_BY_LOCK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The seeds' binaries are under root/, and no path in the input leads far from there. */
	struct profile_options options = {
		.symbols = { .symfs = "root", .inlines = true, .lines = true },
		.by_cpu = true,
		.history = true,
	};
	FILE *in = fmemopen((void *)data, size, "r"), *out = fopen("/dev/null", "w");
	struct profile *profile;

	assert(in && out);
	if (size / 8 % 4 == 0) {
		options.filter.from = (struct time_bound){ TIME_RELATIVE, 1 };
		options.filter.until = (struct time_bound){ TIME_SHARE, 900000 };
	}
	profile = profile_new(&options);
	/* Or each run would read the running kernel's symbols. */
	profile->stream.machine.dsos.kernel.tried[KERNEL_LIST_RUNNING] = true;
	if (size / 8 % 4 == 1 && !stream_read(&profile->stream, in, "first")) {
		stream_next_recording(&profile->stream);
		profile->stream.machine.dsos.kernel.tried[KERNEL_LIST_RUNNING] = true;
	}
	rewind(in);
	if (!stream_read(&profile->stream, in, "input")) {
		if (size / 32 % 2)
			profile_blame(profile);
		for (size_t i = 0; i < profile->stream.events.count; i++)
			if (profile->stream.events.events[i]->samples)
				write_all_forms(out, profile, profile->stream.events.events[i]);
		advise(profile, NULL);
	}
	fclose(out);
	fclose(in);
	profile_free(profile);
	intern_clear();
	return 0;
}

static size_t record_size(const uint8_t *data, size_t size, size_t at)
{
	struct perf_event_header header;

	if (size - at < RECORD_HEADER)
		return 0;
	memcpy(&header, data + at, RECORD_HEADER);
	return header.size >= RECORD_HEADER && header.size <= size - at ? header.size : 0;
}

/* The offset of a random record of a pipe, or zero. */
static size_t choose_record(const uint8_t *data, size_t size, unsigned int *seed)
{
	size_t at = sizeof(struct perfdata_pipe_header), chosen = 0, length;

	if (size < at || data[offsetof(struct perfdata_pipe_header, size)] != at)
		return 0;
	for (int count = 1; (length = record_size(data, size, at)); at += length, count++)
		if (rand_r(seed) % count == 0)
			chosen = at;
	return chosen;
}

/* Most changes of length would break the chain of records, and with it all that follows. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	size_t at = choose_record(data, size, &seed), from, old, fresh, most;
	static uint8_t record[UINT16_MAX];
	int action = rand_r(&seed) % 8;

	if (!at || action < 2 || size > room)
		return LLVMFuzzerMutate(data, size, room);
	from = action == 2 ? choose_record(data, size, &seed) : at;
	fresh = record_size(data, size, from);
	old = action == 2 ? 0 : fresh;
	most = min(room - size + old, sizeof(record));
	memcpy(record, data + from, fresh);
	if (action == 3 || fresh > most) {
		fresh = 0;
	} else if (action > 3) {
		fresh = max(LLVMFuzzerMutate(record, fresh, most), RECORD_HEADER);
		memcpy(record + offsetof(struct perf_event_header, size), &(uint16_t){ fresh }, 2);
	}
	memmove(data + at + fresh, data + at + old, size - at - old);
	memcpy(data + at, record, fresh);
	return size - old + fresh;
}
