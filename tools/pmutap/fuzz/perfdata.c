// SPDX-License-Identifier: GPL-2.0-only
/* Read any bytes as perf.data, and write what comes of them in every form. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "output/advice.h"
#include "output/export.h"
#include "output/listing.h"
#include "profile/reader.h"

static void write_all_forms(FILE *out, struct profile *profile, const struct event *event)
{
	struct export export = { .out = out, .profile = profile, .event = event, .title = "" };
	struct listing listing = { .out = out };
	struct table_layout layout = {};
	struct table *table;

	table_layout_parse(&layout, "thread,cpu,state,file,function,line");
	table = table_build(profile, event, &layout);
	list_summary(&listing, "", event);
	list_table(&listing, table, event);
	table_free(table);
	export_folded(&export);
	export_svg(&export);
	export_pprof(&export);
	export_speedscope(&export);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The seeds' binaries are under root/, and no path in the input leads far from there. */
	struct profile_options options = {
		.symbols = { .symfs = "root", .inlines = true, .lines = true },
		.by_cpu = true,
	};
	struct profile *profile = profile_new(&options);
	FILE *in = fmemopen((void *)data, size, "r"), *out = fopen("/dev/null", "w");

	if (!in || !out)
		abort();
	/* Or each run would read the running kernel's symbols. */
	profile->machine.dsos.kernel.tried[KERNEL_LIST_RUNNING] = true;
	if (profile_read(profile, in, "input")) {
		for (size_t i = 0; i < profile->events.count; i++)
			if (profile->events.events[i]->samples)
				write_all_forms(out, profile, profile->events.events[i]);
		advise(profile);
	}
	fclose(out);
	fclose(in);
	profile_free(profile);
	intern_clear();
	return 0;
}
