// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "perfdata/cursor.h"
#include "script/trace_text.h"
#include "util/alloc.h"

/* A string's place and length are 16 bits each, and relative ones count from their field. */
#define FIELD_REACH	(3 * (UINT16_MAX + 1) + 1)

struct trace_text {
	struct tep_handle *formats;
	struct trace_seq line;
	/* The library trusts the offsets in a sample, so it gets a copy with zeroes wherever those can lead. */
	char fields[FIELD_REACH];
};

static char *name_function(void *context, unsigned long long *address, char **module)
{
	struct machine *machine = context;
	uint64_t within = *address;
	struct dso *dso = machine_resolve(machine, &machine->kernel, &within);
	struct frame *frames, outermost;
	size_t count = frames_at(dso, within, NULL, &frames);

	outermost = frames[count - 1];
	free(frames);
	*address -= outermost.offset;
	*module = dso->kind == DSO_MODULE ? (char *)dso->module.name : NULL;
	return outermost.unknown ? NULL : (char *)outermost.function;
}

static void read_formats(struct tep_handle *formats, struct cursor *in, const char *system)
{
	for (uint32_t count = cursor_u32(in); count && !in->overrun; count--) {
		uint64_t size = cursor_u64(in);
		const char *format = cursor_take(in, size, 1);

		if (format)
			tep_parse_event(formats, format, size, system);
	}
}

/* See PERFDATA_FEAT_TRACING_DATA. */
static void read_tracing_data(struct tep_handle *formats, struct cursor *in)
{
	const unsigned char *machine;
	const char *strings;
	uint32_t size;

	cursor_next_string(in);
	machine = cursor_take(in, 2, 1);
	if (!machine)
		return;
	tep_set_long_size(formats, machine[1]);
	tep_set_page_size(formats, cursor_u32(in));
	for (int header = 0; header < 2; header++) {
		cursor_next_string(in);
		cursor_take(in, cursor_u64(in), 1);
	}
	read_formats(formats, in, "ftrace");
	for (uint32_t count = cursor_u32(in); count && !in->overrun; count--)
		read_formats(formats, in, cursor_next_string(in) ?: "");
	cursor_take(in, cursor_u32(in), 1);
	size = cursor_u32(in);
	strings = cursor_take(in, size, 1);
	if (strings && size)
		tep_parse_printk_formats(formats, intern_printf("%.*s", (int)size, strings));
}

struct trace_text *trace_text_new(struct sample_stream *stream)
{
	const struct bytes *data = &stream->recording.tracing;
	struct trace_text *text = xcalloc(1, sizeof(*text));

	text->formats = tep_alloc();
	if (!text->formats || tep_set_function_resolver(text->formats, name_function, &stream->machine))
		out_of_memory();
	trace_seq_init(&text->line);
	read_tracing_data(text->formats, &(struct cursor){ data->data, data->size });
	return text;
}

void trace_text_free(struct trace_text *text)
{
	if (!text)
		return;
	trace_seq_destroy(&text->line);
	tep_free(text->formats);
	free(text);
}

static bool fit(const struct tep_format_field *field, size_t size)
{
	while (field && field->offset >= 0 && field->size >= 0 && (size_t)field->offset + field->size <= size)
		field = field->next;
	return !field;
}

const char *trace_text_of(struct trace_text *text, const struct resolved_sample *sample)
{
	struct tep_record record = { .ts = sample->time, .size = sample->raw_size, .data = text->fields };
	struct tep_event *format = tep_find_event(text->formats, sample->event->attr.config);

	if (!format || !sample->raw || !fit(format->format.common_fields, sample->raw_size) ||
	    !fit(format->format.fields, sample->raw_size))
		return NULL;
	memcpy(text->fields, sample->raw, sample->raw_size);
	trace_seq_reset(&text->line);
	if (tep_find_event_by_record(text->formats, &record) == format)
		tep_print_event(text->formats, &text->line, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&text->line);
	memset(text->fields, 0, sample->raw_size);
	return text->line.buffer;
}
