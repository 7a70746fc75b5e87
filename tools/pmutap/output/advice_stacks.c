// SPDX-License-Identifier: GPL-2.0-only
/* Why stacks are incomplete.  The cure depends on how they were recorded, and on where they end. */
#include <string.h>

#include "output/adviser.h"
#include "output/units.h"
#include "symbols/elf_file.h"

/* In percent. */
#define NOTABLE_CUTS		1
#define NOTABLE_STRAY_FRAMES	10
#define NOTABLE_STUNTED		50

#define MAX_CAUSES		2
#define MAX_COPY		65528
#define DEEP_ENOUGH		512

/* Beside enum stack_cut. */
enum {
	STRAY = NR_CUTS,	/* it has a caller in no mapping */
	STUNTED,		/* it has one user frame */
	NR_FAULTS,
};

struct survey {
	struct adviser *adviser;
	struct dict causes[NR_FAULTS];	/* the weight of each, by its text */
	uint64_t weights[NR_FAULTS];
	uint64_t walked;		/* stacks with user frames from frame pointers */
	double frames, stray_frames;
};

/* CPython's stubs do need unwind tables, but no runtime describes its own code by them. */
static bool is_in_runtime(const struct frame *frame)
{
	if (frame->dso->kind == DSO_JIT)
		return strncmp(frame->function, "py::", 4);
	return !strcmp(frame->dso->name, "libjvm.so");
}

static const char *cause_of_lost_way(const struct event *event, enum walk_method method,
				     const struct frame *last)
{
	const struct dso *dso = last->dso;

	/* By frame pointers, an address in no mapping is what a frame that is none gives. */
	if (method == WALK_BRANCHES || (method != WALK_FRAME_POINTERS && dso->kind == DSO_UNMAPPED))
		return "some mappings were not recorded; if records were lost, record with a larger ring (-m)";
	if (is_in_runtime(last))
		return "generated code has no unwind tables, and this keeps no frame pointer; have the runtime keep one (java -XX:+PreserveFramePointer), and record with -g";
	if (method == WALK_FRAME_POINTERS && event->summed)
		return "the walk met code without frame pointers; record with the module and -g, which needs none";
	if (method == WALK_FRAME_POINTERS)
		return "the walk met code without frame pointers; record with `pmutap record -g`, which needs none, or with --call-graph dwarf";
	if (dso->image && elf_machine(dso->image->elf) != EM_X86_64 &&
	    elf_machine(dso->image->elf) != EM_AARCH64 && method == WALK_TABLES)
		return "32-bit code is walked by frame pointers; rebuild with -fno-omit-frame-pointer, or on x86 record with --call-graph dwarf";
	if (method == WALK_DWARF && dso->kind == DSO_FILE && !dso->image)
		return intern_printf("unwinding needs the recorded %s, which is missing or changed; give a copy with --symfs DIR",
				     dso->file.path);
	return intern_printf("%s has no unwind tables there, or wrong ones; rebuild it with -fasynchronous-unwind-tables",
			     dso->name);
}

static const char *cause_of_depth(const struct event *event, enum walk_method method)
{
	unsigned int limit = event->attr.sample_max_stack;

	if (method == WALK_BRANCHES)
		return "the CPU remembers only its latest calls; record with --call-graph fp or dwarf";
	if (method == WALK_TABLES && event->summed)
		return "they are deeper than --aggregate can count; record without it";
	if (method == WALK_TABLES && limit < DEEP_ENOUGH)
		return "they are deeper than the limit; record with -g";
	if (method == WALK_DWARF || limit >= DEEP_ENOUGH)
		return "they are deeper than is worth recording, as in a recursion; Self and the inner callers are right";
	if (event->summed)
		return "they are deeper than --aggregate can count; record without it, with --call-graph fp,512";
	return "they are deeper than the limit; record with --call-graph fp,512, after `sysctl kernel.perf_event_max_stack=512` if that is on the kernel's perf";
}

static const char *cause_of_short_copy(const struct event *event)
{
	uint64_t size = event->attr.sample_stack_user;

	if (!size)
		return "they were unwound from a copy, and are larger or on two stacks; the module needs a copy only until it has the tables, so load it, or record for longer";
	if (size >= MAX_COPY)
		return "they are larger than any copy can be; load the module, and record with -g";
	return intern_printf("too little of the stack was copied; record with --call-graph dwarf,%d",
			     size < 32768 ? 32768 : MAX_COPY);
}

/* Within these the stack is gone, or its pages are being copied. */
static bool is_changing_memory(const struct stack_walk *walk)
{
	static const char *const functions[] = {
		"load_elf_binary", "do_exit", "ret_from_fork", "_Fork", "__libc_fork",
	};

	for (size_t i = 0; i < walk->stack.count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(functions); j++)
			if (!strcmp(walk->stack.frames[i]->function, functions[j]))
				return true;
	return false;
}

/* @last is the outermost frame that can be trusted. */
static const char *cause_of(int fault, const struct stack_walk *walk, const struct frame *last)
{
	const struct entry_key *key = walk->key;

	switch (fault) {
	case CUT_DEPTH:
		return cause_of_depth(key->event, key->method);
	case CUT_COPY:
		return cause_of_short_copy(key->event);
	case CUT_OTHER_STACK:
		return "a signal handler ran on a stack of its own (sigaltstack), and only that is copied; load the module, and record with -g";
	case CUT_MACHINE:
		return "only x86 and 64-bit Arm code is unwound, not 32-bit Arm or another machine's; read it with `perf report`, or record with -g";
	case CUT_DEFERRED:
		return "the thread had not left the kernel when it or the recording ended, or the record was lost; record with --call-graph fp, without defer";
	case CUT_TABLE:
		return "a file's unwind table was not ready, or the file could not be read; record for longer or again, and as a user who may read it";
	case CUT_REACH:
		return "without the right to ptrace a process, tables read only 64 KiB of its stack; record as root, or let pmutap start the program";
	case CUT_FAULT:
		if (is_changing_memory(walk))
			return "they were taken in a fork, an exec or an exit, when the stack cannot be read; no way of recording has their callers, and Self is right";
		if (key->method == WALK_DWARF)
			return "the copy ended at a page that was not in memory, as in an array that was never written; load the module, and record with -g";
		return cause_of_lost_way(key->event, key->method, last);
	default:
		return cause_of_lost_way(key->event, key->method, last);
	}
}

static void count_fault(struct survey *survey, int fault, const struct stack_walk *walk,
			const struct frame *last)
{
	const char *cause = cause_of(fault, walk, last);

	*(uint64_t *)dict_get(&survey->causes[fault], cause, strlen(cause), NULL) += walk->entry->weight;
	survey->weights[fault] += walk->entry->weight;
}

static int cut_of(const struct stack_table *stacks, const struct frame *frame)
{
	for (int cut = 0; cut < NR_CUTS; cut++)
		if (frame->dso == stacks->cuts[cut])
			return cut;
	return -1;
}

static void survey_stack(struct survey *survey, const struct stack_walk *walk)
{
	const struct frame **frames = walk->stack.frames, *last = frames[0];
	size_t count = walk->stack.count, user = 0, strays = 0;
	int cut = cut_of(&walk->profile->stream.stacks, frames[count - 1]);

	for (size_t i = 0; i < count; i++) {
		enum dso_kind kind = frames[i]->dso->kind;

		strays += i && kind == DSO_UNMAPPED;
		user += (kind == DSO_FILE || kind == DSO_JIT) && !frames[i]->inlined;
		if (!strays && kind != DSO_LABEL)
			last = frames[i];
	}
	/* The walk has not even started if the user's own pc is in no mapping. */
	if (strays && dso_in_kernel(last->dso))
		last = frames[count - 1 - (cut >= 0)];
	survey->frames += (double)walk->entry->weight * count;
	if (user && walk->key->method == WALK_FRAME_POINTERS)
		survey->walked += walk->entry->weight;

	if (cut >= 0) {
		count_fault(survey, cut, walk, last);
	} else if (strays) {
		count_fault(survey, STRAY, walk, last);
		survey->stray_frames += (double)walk->entry->weight * strays;
	} else if (user == 1 && walk->key->method == WALK_FRAME_POINTERS) {
		count_fault(survey, STUNTED, walk, last);
	}
}

/* The heaviest cause always, and the next if that is notable by itself. */
static void warn(struct survey *survey, int fault, const char *what, uint64_t whole)
{
	struct dict *causes = &survey->causes[fault];
	uint64_t *weight, *heaviest;

	for (int said = 0; said < MAX_CAUSES; said++) {
		heaviest = causes->values[0];
		dict_for_each(causes, weight)
			if (*weight > *heaviest)
				heaviest = weight;
		if (said && percent_of(*heaviest, whole) < NOTABLE_CUTS)
			return;
		adviser_warn(survey->adviser, percent_of(*heaviest, whole), what,
			     dict_key(causes, heaviest));
		*heaviest = 0;
	}
}

void advise_on_stacks(struct adviser *adviser)
{
	struct stack_walk walk = { .profile = adviser->profile, .event = adviser->event };
	struct survey survey = { .adviser = adviser };
	uint64_t all = adviser->event->weight;

	for (int fault = 0; fault < NR_FAULTS; fault++)
		survey.causes[fault] = DICT_OF(uint64_t);
	while (stack_walk_next(&walk))
		if (walk.key->thread != &adviser->profile->stream.machine.outsider)
			survey_stack(&survey, &walk);

	for (int cut = 0; cut < NR_CUTS; cut++)
		if (percent_of(survey.weights[cut], all) >= NOTABLE_CUTS)
			warn(&survey, cut,
			     intern_printf("stacks end in %s",
					   adviser->profile->stream.stacks.cuts[cut]->name),
			     all);
	if (100 * survey.stray_frames > NOTABLE_STRAY_FRAMES * survey.frames)
		warn(&survey, STRAY, "stacks have a caller in no mapping", all);
	if (percent_of(survey.weights[STUNTED], survey.walked) > NOTABLE_STUNTED)
		warn(&survey, STUNTED, "user stacks have no caller at all", survey.walked);
	for (int fault = 0; fault < NR_FAULTS; fault++)
		dict_clear(&survey.causes[fault]);
}
