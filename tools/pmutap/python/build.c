// SPDX-License-Identifier: GPL-2.0-only
/*
 * Up to 3.12 the offsets are listed here.  They are the same on x86-64 and arm64, and in every
 * release of a version.  Later interpreters publish theirs at the start of _PyRuntime.
 */
#include <stddef.h>
#include <string.h>

#include "python/build.h"
#include "symbols/symtab.h"
#include "util/macros.h"

#define RELEASE_CANDIDATE	0xc
#define COOKIE			"xdebugpy"

/* Up to the end of its two conditions and two mutexes, which are larger on arm64. */
#define GIL_SIZE		224

#define OBJECTS		.object_type = 8, .object_size = 16, .bytes_data = 32, .string_hash = 24, \
			.string_state = 32, .string_kind = 2
#define GIL		.gil_holder = 8, .gil_locked = 16, .gil_size = GIL_SIZE
#define UP_TO_3_10	OBJECTS, GIL, .flags = PMUTAP_LAYOUT_ONE_GIL, .gil = 352, \
			.runtime_interpreters = 32, .interpreter_threads = 8, \
			.thread_next = 8, .thread_id = 176, .thread_frame = 24, \
			.frame_previous = 24, .frame_code = 32, \
			.code_name = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120, \
			.string_ascii = 48, .string_wide = 72

/* Before 3.11 each frame is a call of the loop, so any byte marks it. */
static const struct pmutap_python_layout listed[] = {
	{ .version = PYTHON_3(9), UP_TO_3_10, .frame_position = 104 },
	{ .version = PYTHON_3(10), UP_TO_3_10, .frame_position = 96 },
	{
		.version = PYTHON_3(11), OBJECTS, GIL,
		.flags = PMUTAP_LAYOUT_CFRAME | PMUTAP_LAYOUT_ONE_GIL, .gil = 360,
		.runtime_interpreters = 40, .interpreter_threads = 16,
		.thread_next = 8, .thread_id = 152, .thread_frame = 56, .cframe_frame = 8,
		.frame_previous = 48, .frame_code = 32, .frame_position = 56,
		.frame_mark = 68, .least_mark = 1,
		.code_name = 128, .code_file = 112, .code_first_line = 72, .code_lines = 136,
		.code_instructions = 184, .string_ascii = 48, .string_wide = 72,
	}, {
		.version = PYTHON_3(12), OBJECTS, GIL,
		.flags = PMUTAP_LAYOUT_CFRAME | PMUTAP_LAYOUT_SHIMS, .gil = 384,
		.runtime_interpreters = 40, .interpreter_threads = 72,
		.thread_next = 8, .thread_id = 136, .thread_frame = 56, .cframe_frame = 0,
		.frame_previous = 8, .frame_code = 0, .frame_position = 56,
		.frame_mark = 70, .least_mark = 3,
		.code_name = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
		.code_instructions = 192, .string_ascii = 40, .string_wide = 56,
	},
};

#define FIRST_PUBLISHING	13
#define LAST_PUBLISHING		14
#define FIELD(name)		offsetof(struct pmutap_python_layout, name)

/* Where each field is in struct _Py_DebugOffsets, which itself changes with the version. */
static const struct {
	size_t field;
	unsigned int place[LAST_PUBLISHING - FIRST_PUBLISHING + 1];
} published[] = {
	{ FIELD(runtime_interpreters),	{ 40, 40 } },
	{ FIELD(interpreter_next),	{ 64, 64 } },
	{ FIELD(interpreter_threads),	{ 72, 72 } },
	{ FIELD(gil),			{ 112, 120 } },
	/* These three are within an interpreter that has its own GIL. */
	{ FIELD(gil_size),		{ 120, 128 } },
	{ FIELD(gil_locked),		{ 136, 144 } },
	{ FIELD(gil_holder),		{ 144, 152 } },
	{ FIELD(thread_next),		{ 168, 192 } },
	{ FIELD(thread_frame),		{ 184, 208 } },
	{ FIELD(thread_id),		{ 192, 216 } },
	{ FIELD(frame_previous),	{ 232, 256 } },
	{ FIELD(frame_code),		{ 240, 264 } },
	{ FIELD(frame_position),	{ 248, 272 } },
	{ FIELD(frame_mark),		{ 264, 288 } },
	{ FIELD(code_file),		{ 280, 320 } },
	{ FIELD(code_name),		{ 296, 336 } },
	{ FIELD(code_lines),		{ 304, 344 } },
	{ FIELD(code_first_line),	{ 312, 352 } },
	{ FIELD(code_instructions),	{ 344, 384 } },
	{ FIELD(object_type),		{ 360, 408 } },
	{ FIELD(object_size),		{ 520, 600 } },
	{ FIELD(bytes_data),		{ 528, 608 } },
	{ FIELD(string_state),		{ 544, 624 } },
	{ FIELD(string_ascii),		{ 560, 640 } },
};

#define PUBLISHED_FREE_THREADED	16

const struct pmutap_python_layout *python_listed_layout(unsigned int minor)
{
	return minor - 9 < ARRAY_SIZE(listed) ? &listed[minor - 9] : NULL;
}

static uint32_t number_at(Elf *elf, uint64_t address)
{
	const void *stored = elf_bytes_at(elf, address, sizeof(uint32_t));
	uint32_t number = 0;

	if (stored)
		memcpy(&number, stored, sizeof(number));
	return number;
}

static bool read_published(Elf *elf, uint64_t runtime, unsigned int minor, struct pmutap_python_layout *layout)
{
	const void *cookie = elf_bytes_at(elf, runtime, strlen(COOKIE));

	if (!cookie || memcmp(cookie, COOKIE, strlen(COOKIE)))
		return false;
	*layout = (struct pmutap_python_layout){
		.version = PYTHON_3(minor), .flags = PMUTAP_LAYOUT_SHIMS, .least_mark = 3,
	};
	for (size_t i = 0; i < ARRAY_SIZE(published); i++)
		*(__u32 *)((char *)layout + published[i].field) =
			number_at(elf, runtime + published[i].place[minor - FIRST_PUBLISHING]);

	layout->gil_locked -= layout->gil_size;
	layout->gil_holder -= layout->gil_size;
	layout->gil_size = GIL_SIZE;
	layout->string_hash = layout->object_size + sizeof(uint64_t);
	layout->string_wide = layout->string_ascii + 2 * sizeof(uint64_t);
	layout->string_kind = minor > 13 && number_at(elf, runtime + PUBLISHED_FREE_THREADED) ? 8 : 2;
	return true;
}

/* Before 3.11 it has to be told by what the file defines. */
static uint32_t version_of(Elf *elf)
{
	uint64_t stated = symtab_value(elf, "Py_Version");
	uint32_t final = 0xf0;

	if (stated)
		return number_at(elf, stated);
	if (symtab_value(elf, "Py_NewRef"))
		return PYTHON_3(10) | final;
	return PYTHON_3(symtab_value(elf, "PyThreadState_GetID") ? 9 : 8) | final;
}

static bool is_usual_build(Elf *elf, uint32_t version)
{
	return gelf_getclass(elf) == ELFCLASS64 && (version >> 4 & 0xf) >= RELEASE_CANDIDATE &&
	       (version >= PYTHON_3(13) || !symtab_value(elf, "PyModule_Create2TraceRefs"));
}

enum python_build python_build_of(Elf *elf, struct pmutap_python_layout *layout)
{
	uint64_t loop = symtab_value(elf, PYTHON_LOOP), runtime, code_type;
	uint32_t version, minor;
	GElf_Phdr segment;

	if (!loop)
		return NOT_PYTHON;
	version = version_of(elf);
	minor = (version - PYTHON_3(0)) >> 16;
	if (minor < 9 || minor > LAST_PUBLISHING)
		return PYTHON_OTHER_VERSION;

	runtime = symtab_value(elf, "_PyRuntime");
	code_type = symtab_value(elf, "PyCode_Type");
	if (!runtime || !code_type || !is_usual_build(elf, version) || !elf_segment_at(elf, loop, &segment))
		return PYTHON_OTHER_BUILD;
	if (minor < FIRST_PUBLISHING)
		*layout = *python_listed_layout(minor);
	else if (!read_published(elf, runtime, minor, layout))
		return PYTHON_OTHER_BUILD;

	layout->size = sizeof(*layout);
	layout->anchor = loop - segment.p_vaddr + segment.p_offset;
	layout->runtime = runtime - loop;
	layout->code_type = code_type - loop;
	return PYTHON_KNOWN;
}
