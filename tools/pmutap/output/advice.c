// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "output/advice.h"
#include "output/units.h"
#include "util/alloc.h"
#include "util/message.h"

/* In percent.  Nearly every stack has a nameless frame or two in the C library. */
#define NOTABLE_SAMPLES		5
#define NOTABLE_FRAMES		34
#define NOTABLE_STRAYS		10
#define NOTABLE_CUTS		1

#define MAX_FILES_NAMED		5

/* Of one DSO, counted once for each sample. */
struct tally {
	const struct dso *dso;
	uint64_t innermost, frames;
};

struct survey {
	struct tally *tallies;		/* of nameless frames and labels, by the DSO's index */
	size_t nr_tallies;
	uint64_t samples, frames;
	uint64_t chains, stunted;	/* user stacks, and those with a single frame */
};

static bool in_user_space(const struct dso *dso)
{
	return dso->kind == DSO_FILE || dso->kind == DSO_JIT;
}

static void survey_stack(struct survey *survey, const struct stack_walk *walk)
{
	uint64_t samples = walk->entry->samples;
	size_t user_frames = 0;

	for (size_t i = 0; i < walk->stack.count; i++) {
		const struct frame *frame = walk->stack.frames[i];
		struct tally *tally = &survey->tallies[dict_index(frame->dso)];

		user_frames += in_user_space(frame->dso) && !frame->inlined;
		if (!frame->unknown && frame->dso->kind != DSO_LABEL)
			continue;
		tally->dso = frame->dso;
		tally->frames += samples;
		tally->innermost += i ? 0 : samples;
	}
	survey->samples += samples;
	survey->frames += samples * walk->stack.count;
	if (user_frames && (walk->key->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)) {
		survey->chains += samples;
		survey->stunted += user_frames == 1 ? samples : 0;
	}
}

static const char *explain_file(const struct dso *dso)
{
	const char *path = dso->file.path;
	char id[BUILD_ID_HEX_SIZE];

	build_id_hex(&dso->file.id, id);
	if (dso->rebuilt && *id)
		return intern_printf("%s was rebuilt after the recording, which has build id %s; record again, or give the old file with --symfs DIR",
				     path, id);
	if (dso->rebuilt)
		return intern_printf("%s changed after the recording; record again, or give the old file with --symfs DIR",
				     path);
	if (dso->missing)
		return intern_printf("%s is not on this machine, or cannot be read; give a copy of the recorded machine's files with --symfs DIR",
				     path);
	return intern_printf("%s is stripped; install its debug package (on Debian, -dbgsym or -dbg, which `find-dbgsym-packages` names), or rebuild it without stripping",
			     path);
}

static const char *explain_jit(const struct dso *dso)
{
	if (!dso->missing)
		return intern_printf("%s does not list all of the generated code; have the runtime write it at its end, or throughout",
				     dso->file.path);
	return intern_printf("the code was generated at run time and there is no %s; run node with --perf-basic-prof, python with -X perf, java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
			     dso->file.path);
}

static const char *explain(const struct dso *dso)
{
	switch (dso->kind) {
	case DSO_FILE:
		return explain_file(dso);
	case DSO_JIT:
		return explain_jit(dso);
	case DSO_UNMAPPED:
		return "they lie in no recorded mapping, as happens when a walk meets code without frame pointers; rebuild with -fno-omit-frame-pointer, or record with --call-graph dwarf";
	default:
		if (dso->rebuilt)
			return "the file given with --vmlinux is not the recorded kernel, by its build id";
		return intern_printf("the symbols of %s are hidden, or not those of the running kernel; report as root on the recorded machine, or give a copy of its /proc/kallsyms with --kallsyms FILE",
				     dso->name);
	}
}

static bool is_notable(const struct survey *survey, const struct tally *tally)
{
	const struct dso *dso = tally->dso;
	double frames = percent_of(tally->frames, survey->frames);

	if (!dso || dso->kind == DSO_LABEL)
		return false;
	return dso->rebuilt || percent_of(tally->innermost, survey->samples) >= NOTABLE_SAMPLES ||
	       frames >= (dso->image ? NOTABLE_FRAMES : NOTABLE_STRAYS);
}

static int most_frames_first(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return (a->frames < b->frames) - (a->frames > b->frames);
}

static void advise_on_names(struct survey *survey)
{
	uint64_t nameless = 0;
	size_t named = 0;

	qsort(survey->tallies, survey->nr_tallies, sizeof(*survey->tallies), most_frames_first);
	for (size_t i = 0; i < survey->nr_tallies; i++)
		if (survey->tallies[i].dso && survey->tallies[i].dso->kind != DSO_LABEL)
			nameless += survey->tallies[i].frames;

	for (size_t i = 0; i < survey->nr_tallies && named < MAX_FILES_NAMED; i++) {
		const struct tally *tally = &survey->tallies[i];
		/* Many files can each be a small part of it. */
		bool adds_up = nameless > survey->frames / 2 && tally->dso &&
			       tally->dso->kind != DSO_LABEL;

		if (!adds_up && !is_notable(survey, tally))
			continue;
		pr_warning("%.0f%% of frames have no name: %s",
			   percent_of(tally->frames, survey->frames), explain(tally->dso));
		named++;
	}
}

static void advise_on_stacks(const struct survey *survey, const struct stack_table *stacks)
{
	static const char * const causes[NR_CUTS] = {
		[CUT_DEPTH] = "they were deeper than the limit that they were recorded with",
		[CUT_FAULT] = "the walk met memory that it could not read, mostly in code without frame pointers; rebuild with -fno-omit-frame-pointer, or record with --call-graph dwarf",
		[CUT_COPY] = "too little of the stack was copied; record with --call-graph dwarf,32768",
		[CUT_UNWIND] = "some code has no unwind tables, or its file is missing",
	};

	for (int cut = 0; cut < NR_CUTS; cut++) {
		const struct tally *tally = &survey->tallies[dict_index(stacks->cuts[cut])];
		double share = percent_of(tally->frames, survey->samples);

		if (share >= NOTABLE_CUTS)
			pr_warning("%.0f%% of stacks end in %s: %s", share, tally->dso->name,
				   causes[cut]);
	}
	if (survey->stunted > survey->chains / 2)
		pr_warning("%.0f%% of user stacks have no caller at all; rebuild with -fno-omit-frame-pointer, or record with --call-graph dwarf",
			   percent_of(survey->stunted, survey->chains));
}

void advise(struct profile *profile)
{
	const struct dict *dsos = &profile->machine.dsos.dsos;
	struct survey survey = { .nr_tallies = dsos->count };
	uint64_t lost = max(profile->lost_records, profile->lost_samples);
	struct stack_walk walk = { .profile = profile };
	const struct dso *dso;

	if (lost)
		pr_warning("%s records were lost (%.1f%%), so the shares may be off; record with a larger ring (-m) or a lower rate (-F)",
			   format_count(lost).text, percent_of(lost, lost + profile->seen));
	survey.tallies = xcalloc(survey.nr_tallies, sizeof(*survey.tallies));
	while (stack_walk_next(&walk))
		survey_stack(&survey, &walk);
	advise_on_stacks(&survey, &profile->stacks);
	advise_on_names(&survey);
	dict_for_each(dsos, dso)
		if (dso->jit.first_bad_line)
			pr_warning("%s: line %zu is not \"START SIZE NAME\" with hexadecimal numbers; such lines were skipped",
				   dso->file.path, dso->jit.first_bad_line);
	free(survey.tallies);
}
