// SPDX-License-Identifier: GPL-2.0-only
#include <pmutap.h>
#include <stdlib.h>

#include "perfdata/record.h"
#include "python/code.h"
#include "python/translator.h"
#include "util/alloc.h"

/*
 * Descriptions that go unused while this many bytes of others come are dropped.  The module
 * describes running code again after each pruning, and a sleeper's is used at each scan.
 */
#define MAX_CODE_BYTES	(16 << 20)
/* Beyond this many, lines are numbered and written afresh. */
#define MAX_PLACES	(1 << 18)

/* The number for a frame that is not to be shown. */
#define HIDDEN		UINT32_MAX

void translator_init(struct translator *translator, int device, __u64 event_id)
{
	*translator = (struct translator){
		device, event_id, NULL, DICT_OF(void *), DICT_OF(void *), 0,
		DICT_OF(uint32_t), DICT_OF(uint32_t),
	};
}

static void clear_codes(struct dict *codes)
{
	void **code;

	dict_for_each(codes, code)
		free(*code);
	dict_clear(codes);
}

void translator_restart(struct translator *translator)
{
	dict_clear(&translator->places);
	dict_clear(&translator->lines);
}

void translator_free(struct translator *translator)
{
	translator_restart(translator);
	clear_codes(&translator->codes);
	clear_codes(&translator->old_codes);
	free(translator->queue);
}

static const struct pmutap_python_code *keep_code(struct translator *translator,
						  const struct pmutap_python_code *code)
{
	void **kept = dict_get(&translator->codes, &code->id, sizeof(code->id), NULL);

	/* The table of lines may have been paged out the first time. */
	if (*kept && ((struct pmutap_python_code *)*kept)->lines_size < code->lines_size) {
		free(*kept);
		*kept = NULL;
		dict_clear(&translator->places);
	}
	if (!*kept) {
		*kept = memcpy(xmalloc(code->total_size), code, code->total_size);
		translator->code_bytes += code->total_size;
	}
	return *kept;
}

void translator_learn(struct translator *translator, const void *descriptions, size_t size)
{
	struct cursor in = { descriptions, size };
	const struct pmutap_python_code *code;

	if (translator->code_bytes > MAX_CODE_BYTES) {
		clear_codes(&translator->old_codes);
		translator->old_codes = translator->codes;
		translator->codes = DICT_OF(void *);
		translator->code_bytes = 0;
		/* Or a place that is known would never count as a use of its code. */
		dict_clear(&translator->places);
	}
	while ((code = python_code_take(&in)))
		keep_code(translator, code);
}

void translator_poll(struct translator *translator)
{
	struct pmutap_python_read read = { sizeof(read), PMUTAP_PYTHON_QUEUE };
	int size;

	translator->queue = translator->queue ?: xmalloc(read.room);
	read.buffer = (uintptr_t)translator->queue;
	size = pmutap_python_read(translator->device, &read);
	if (size > 0)
		translator_learn(translator, translator->queue, size);
}

static const struct pmutap_python_code *find_code(struct translator *translator, __u64 id)
{
	void **code = dict_find(&translator->codes, &id, sizeof(id));

	if (code)
		return *code;
	code = dict_find(&translator->old_codes, &id, sizeof(id));
	return code ? keep_code(translator, *code) : NULL;
}

static uint32_t number_line(struct translator *translator, const struct pmutap_python_code *code,
			    int32_t position, struct bytes *out)
{
	struct perfdata_python_line head = {
		.type = PERFDATA_UPDATE_PYTHON, .id = translator->event_id,
		.line = python_code_line(code, position), .first_line = max(code->first_line, 0),
	};
	size_t start = record_begin(out, PERFDATA_RECORD_EVENT_UPDATE, 0, &head, sizeof(head));
	struct perfdata_python_line *line;
	uint32_t *number;
	bool added;

	python_code_names(code, out);
	line = (void *)record_end(out, start);
	/* Since 3.13 a frame of the interpreter's own, with this name and no source, ends a constructor. */
	if (!line->line && !strcmp(line->names, "__init__") && code->file.size == code->name.size) {
		out->size = start;
		return HIDDEN;
	}
	number = dict_get(&translator->lines, line, line->header.size, &added);
	if (added)
		*number = line->number = ++translator->last_number;
	else
		out->size = start;
	return *number;
}

/* Zero if its code has not been described.  *@polled says whether the module has been asked. */
static uint32_t number_frame(struct translator *translator, struct pmutap_python_frame frame, bool *polled,
			     struct bytes *out)
{
	const size_t key_size = offsetof(struct pmutap_python_frame, flags);
	uint32_t *number = dict_find(&translator->places, &frame, key_size);
	const struct pmutap_python_code *code;

	if (number)
		return *number;
	if (!*polled && !find_code(translator, frame.code)) {
		translator_poll(translator);
		*polled = true;
	}
	code = find_code(translator, frame.code);
	if (!code)
		return 0;
	number = dict_get(&translator->places, &frame, key_size, NULL);
	*number = number_line(translator, code, frame.position, out);
	return *number;
}

/* Finds the frames, and how much of @record comes before them.  False if it is malformed. */
static bool find_frames(const struct perf_event_header *record, struct pmutap_python_stack *stack, size_t *fields)
{
	const char *end = (const char *)record + record->size;
	uint32_t size;

	memcpy(&size, end - sizeof(size), sizeof(size));
	if (size < sizeof(*stack) || size > record->size - sizeof(*record))
		return false;
	memcpy(stack, end - size, sizeof(*stack));
	*fields = record->size - size - (uint64_t)stack->nr_frames * stack->frame_size;
	return stack->frame_size >= sizeof(struct pmutap_python_frame) && *fields >= sizeof(*record) &&
	       *fields < record->size && !(*fields % sizeof(__u64));
}

void translate(struct translator *translator, const struct perf_event_header *record, struct bytes *out)
{
	uint32_t frames[UINT16_MAX / sizeof(struct pmutap_python_frame)];
	struct perfdata_python trailer = { .magic = PERFDATA_PYTHON_MAGIC };
	struct pmutap_python_stack stack;
	bool polled = false;
	size_t fields, start;

	if (!find_frames(record, &stack, &fields))
		return;
	if (translator->places.count > MAX_PLACES)
		translator_restart(translator);
	for (uint32_t i = 0; i < stack.nr_frames; i++) {
		struct pmutap_python_frame frame;
		uint32_t number;

		memcpy(&frame, (const char *)record + fields + i * stack.frame_size, sizeof(frame));
		number = number_frame(translator, frame, &polled, out);
		if (!i && frame.position < 0)
			trailer.flags = PERFDATA_PYTHON_STARTING;
		if (number != HIDDEN)
			frames[trailer.nr_frames++] = number << 1;
		if (trailer.nr_frames && frame.flags & PMUTAP_PYTHON_ENTERED)
			frames[trailer.nr_frames - 1] |= PERFDATA_PYTHON_ENTERED;
	}
	trailer.flags |= stack.flags;

	start = record_begin(out, PERF_RECORD_SAMPLE, record->misc & ~PMUTAP_RECORD_MISC_PYTHON, record, fields);
	bytes_add(out, frames, trailer.nr_frames * sizeof(*frames));
	bytes_add(out, NULL, trailer.nr_frames % 2 * sizeof(*frames));
	bytes_add(out, &trailer, sizeof(trailer));
	record_end(out, start);
}
