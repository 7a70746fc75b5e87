// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "script/printer.h"
#include "util/message.h"
#include "util/text.h"

#define COMM_WIDTH	16

struct event_layout {
	unsigned int fields;		/* none if the event is not wanted */
	int name_width;
	bool has_chains, warned;
};

void printer_attach(void *context, struct sample_stream *stream)
{
	struct printer *printer = context;

	printer->stream = stream;
	printer->events = DICT_OF(struct event_layout);
}

void printer_free(struct printer *printer)
{
	trace_text_free(printer->trace);
	dict_clear(&printer->events);
	free(printer->frames.frames);
}

static struct event_layout *layout_of(struct printer *printer, const struct event *event)
{
	const struct event_list *events = &printer->stream->events;
	bool added;
	struct event_layout *layout = dict_get(&printer->events, &event, sizeof(event), &added);

	if (!added || !filter_wants_event(&printer->stream->filter, event))
		return layout;
	layout->fields = fields_of(&printer->choice, event);
	layout->has_chains = !printer->hides_chains &&
			     event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
	for (size_t i = events->first; i < events->count; i++)
		layout->name_width = max(layout->name_width, snprintf(NULL, 0, "%s", events->events[i]->name));
	return layout;
}

static void put_padded(FILE *out, int width, const char *text)
{
	fprintf(out, "%*s", max(width - (int)strlen(text), 0), "");
	text_put(out, text);
}

static void put_time(struct printer *printer, uint64_t time)
{
	uint64_t shown = time;

	printer->first_time = printer->first_time ?: time;
	if (printer->times != TIMES_ABSOLUTE)
		shown -= min(time, printer->times == TIMES_DELTA ? printer->last_time ?: time : printer->first_time);
	printer->last_time = time;
	fprintf(printer->out, "%5llu.%0*llu: ", shown / NSEC_PER_SEC, printer->nanoseconds ? 9 : 6,
		shown % NSEC_PER_SEC / (printer->nanoseconds ? 1 : NSEC_PER_USEC));
}

/* Those who read this text know the start of a sample by a line that begins with neither a space nor "#". */
static void put_comm(FILE *out, const char *comm, bool padded)
{
	if (*comm == '#' || *comm == ' ') {
		fprintf(out, "\\x%02x", *comm++);
		padded = false;
	} else if (!*comm) {
		comm = "[unnamed]";
	}
	put_padded(out, padded ? COMM_WIDTH : 0, comm);
	fputc(' ', out);
}

static void put_start(struct printer *printer, const struct event_layout *layout,
		      const struct resolved_sample *sample)
{
	const struct thread_label *thread = sample->thread;
	unsigned int fields = layout->fields;
	FILE *out = printer->out;

	if (fields & FIELD(COMM))
		put_comm(out, thread->comm, !layout->has_chains || !(fields & FIELD(IP)));
	if (fields & FIELD(PID) && fields & FIELD(TID))
		fprintf(out, "%5d/%-5d ", thread->pid, thread->tid);
	else if (fields & (FIELD(PID) | FIELD(TID)))
		fprintf(out, "%5d ", fields & FIELD(PID) ? thread->pid : thread->tid);
	if (fields & FIELD(CPU))
		fprintf(out, "[%03d] ", sample->cpu);
	if (fields & FIELD(TIME))
		put_time(printer, sample->time);
}

static void put_trace(struct printer *printer, struct event_layout *layout, const struct resolved_sample *sample)
{
	uint64_t recording = printer->stream->machine.dsos.recording;
	const char *text;

	if (!printer->trace || printer->trace_recording != recording) {
		trace_text_free(printer->trace);
		printer->trace = trace_text_new(printer->stream);
		printer->trace_recording = recording;
	}
	text = trace_text_of(printer->trace, sample);
	if (!text && !layout->warned)
		pr_warning("the recording lacks the fields of %s, or their format, as it does if its recorder was killed",
			   sample->event->name);
	layout->warned |= !text;
	text_put(printer->out, text ?: "");
}

static const char *file_of(const struct dso *dso)
{
	if (dso->kind == DSO_LABEL)
		return "[unknown]";
	return dso->kind == DSO_KERNEL ? dso->name : dso->file.path;
}

/* A return address is shown as it is, although the byte before it gave the name. */
static void put_frame(FILE *out, unsigned int fields, const struct frame *frame, uint64_t address, bool is_call)
{
	fprintf(out, "%16" PRIx64, address + is_call);
	if (fields & FIELD(SYM)) {
		fputc(' ', out);
		text_put(out, frame->unknown && !frame->has_offset ? "[unknown]" : frame->function);
		if (fields & FIELD(SYMOFF) && frame->has_offset)
			fprintf(out, "+0x%" PRIx64, frame->offset + is_call);
	}
	if (fields & FIELD(DSO) || frame->inlined) {
		fputs(" (", out);
		text_put(out, frame->inlined ? "inlined" : file_of(frame->dso));
		fputc(')', out);
	}
	if (fields & FIELD(SRCLINE)) {
		fputs("\n  ", out);
		text_put(out, basename(frame->file ?: file_of(frame->dso)));
		fprintf(out, frame->file ? ":%" PRIu64 : "[%" PRIx64 "]", frame->file ? frame->line : address);
	}
	fputc('\n', out);
}

static void put_chain(struct printer *printer, unsigned int fields, const struct resolved_sample *sample)
{
	struct stack_table *stacks = &printer->stream->stacks;

	fputc('\n', printer->out);
	for (size_t i = 0; i < min(sample->depth, printer->max_stack ?: SIZE_MAX); i++) {
		const struct location *location = stacks->locations.values[sample->stack[i]];
		bool is_code = location->dso->kind != DSO_SCRIPT && location->dso->kind != DSO_UNMAPPED;

		stack_frames(stacks, &sample->stack[i], 1, &printer->frames);
		for (size_t j = 0; j < printer->frames.count; j++) {
			fputc('\t', printer->out);
			put_frame(printer->out, fields, printer->frames.frames[j], is_code ? location->address : 0,
				  is_code && location->is_call);
		}
	}
	fputc('\n', printer->out);
}

/* As in perf, the function is the one that has a symbol, and the line is the instruction's own. */
static void put_place(struct printer *printer, unsigned int fields, const struct resolved_sample *sample)
{
	struct frame frame;

	stack_frames(&printer->stream->stacks, sample->stack, 1, &printer->frames);
	frame = *printer->frames.frames[printer->frames.count - 1];
	frame.file = printer->frames.frames[0]->file;
	frame.line = printer->frames.frames[0]->line;
	fputc(' ', printer->out);
	put_frame(printer->out, fields, &frame, sample->ip, false);
}

void printer_sample(void *context, const struct resolved_sample *sample)
{
	struct printer *printer = context;
	struct event_layout *layout = layout_of(printer, sample->event);
	unsigned int fields = layout->fields;
	FILE *out = printer->out;

	if (!fields)
		return;
	put_start(printer, layout, sample);
	if (fields & FIELD(PERIOD))
		fprintf(out, "%10" PRIu64 " ", sample->weight);
	if (fields & FIELD(EVENT)) {
		put_padded(out, layout->name_width, sample->event->name);
		fputs(": ", out);
	}
	if (fields & FIELD(TRACE))
		put_trace(printer, layout, sample);
	if (fields & FIELD(ADDR))
		fprintf(out, "%16" PRIx64, sample->address);
	if (fields & FIELD(STATE))
		fprintf(out, "%-8s ", state_name(sample->state));
	if (fields & FIELD(CGROUP))
		text_put(out, intern_printf("%s ", sample->thread->cgroup ?: "[unknown]"));
	if (!(fields & FIELD(IP)))
		fputc('\n', out);
	else if (layout->has_chains)
		put_chain(printer, fields, sample);
	else
		put_place(printer, fields, sample);
}

void printer_switch(void *context, const struct resolved_sample *where, const struct perf_event_header *record)
{
	const struct perfdata_switch *other = (const void *)record;
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const char *way = !leaves ? "IN" : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt" : "OUT";
	struct printer *printer = context;
	struct event_layout layout = *layout_of(printer, where->event);

	if (!layout.fields)
		return;
	put_start(printer, &layout, where);
	if (record->type == PERF_RECORD_SWITCH)
		fprintf(printer->out, "PERF_RECORD_SWITCH %-11s\n", way);
	else
		fprintf(printer->out, "PERF_RECORD_SWITCH_CPU_WIDE %-11s  %s pid/tid: %5d/%-5d\n", way,
			leaves ? "next" : "prev", other->other_pid, other->other_tid);
}
