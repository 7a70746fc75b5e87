// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <time.h>

#include "output/header.h"
#include "util/text.h"

static void put_text(FILE *out, const char *key, const char *text)
{
	if (!text)
		return;
	fprintf(out, "# %s : ", key);
	text_put(out, text);
	fputc('\n', out);
}

static void put_number(FILE *out, const char *key, uint64_t number, const char *unit)
{
	if (number)
		fprintf(out, "# %s : %" PRIu64 "%s\n", key, number, unit);
}

static void put_time(FILE *out, const char *key, uint64_t time)
{
	fprintf(out, "# %s : %llu.%06llu\n", key, time / NSEC_PER_SEC, time % NSEC_PER_SEC / NSEC_PER_USEC);
}

/* Without the recording's own clock, perf too goes by the file's. */
static void put_date(FILE *out, const struct sample_stream *stream)
{
	const struct metadata *recording = &stream->recording;
	time_t date = recording->dated && stream->span.last ?
		      (stream->span.last + recording->date_offset) / NSEC_PER_SEC : stream->machine.dsos.recorded;
	struct tm local;
	char text[64];

	if (date && localtime_r(&date, &local) && strftime(text, sizeof(text), "%c", &local))
		put_text(out, "captured on   ", text);
}

static const char *field_names(uint64_t fields)
{
	static const char * const names[] = {
		"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID", "CPU", "PERIOD", "STREAM_ID", "RAW",
		"BRANCH_STACK", "REGS_USER", "STACK_USER", "WEIGHT", "DATA_SRC", "IDENTIFIER", "TRANSACTION",
		"REGS_INTR", "PHYS_ADDR", "AUX", "CGROUP", "DATA_PAGE_SIZE", "CODE_PAGE_SIZE", "WEIGHT_STRUCT",
	};
	const char *text = "";

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (fields >> bit & 1)
			text = intern_printf("%s%s%s", text, *text ? "|" : "", names[bit]);
	return text;
}

static void put_event(FILE *out, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	put_text(out, "event", intern_printf("name = %s, type = %u, config = %#llx, %s = %llu, sample_type = %s%s",
					     event->name, attr->type, attr->config,
					     attr->freq ? "sample_freq" : "sample_period", attr->sample_period,
					     field_names(attr->sample_type),
					     attr->use_clockid ? intern_printf(", clockid = %d", attr->clockid) : ""));
}

void list_header(FILE *out, const char *name, const struct sample_stream *stream)
{
	const struct metadata *recording = &stream->recording;

	fputs("# ========\n", out);
	put_text(out, "file", name);
	put_date(out, stream);
	put_text(out, "hostname", recording->hostname);
	put_text(out, "os release", recording->release);
	put_text(out, "perf version", recording->version);
	put_text(out, "arch", recording->arch);
	put_number(out, "nrcpus online", recording->cpus_online, "");
	put_number(out, "nrcpus avail", recording->cpus_available, "");
	put_text(out, "cpudesc", recording->cpu_name);
	put_text(out, "cpuid", recording->cpu_id);
	put_number(out, "total memory", recording->memory, " kB");
	put_text(out, "cmdline", recording->full_command);
	for (size_t i = 0; i < stream->events.count; i++)
		put_event(out, stream->events.events[i]);
	if (stream->span.last) {
		put_time(out, "time of first sample", stream->span.first);
		put_time(out, "time of last sample", stream->span.last);
		fprintf(out, "# sample duration : %10.3f ms\n", (stream->span.last - stream->span.first) / 1e6);
	}
	if (recording->compression)
		fprintf(out, "# compressed : Zstd, level = %u\n", recording->compression);
	fputs("# ========\n#\n", out);
}
