// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/advice.h"
#include "output/units.h"
#include "util/alloc.h"
#include "util/message.h"

/* In percent.  Nearly every stack has a nameless frame or two in the C library. */
#define NOTABLE_SAMPLES		5
#define NOTABLE_FRAMES		10
#define NOTABLE_STRIPPED	34
#define NOTABLE_CUTS		1
#define NOTABLE_LINELESS	34

#define MAX_FILES_NAMED		4

#define PYTHON_LOOP		"_PyEval_EvalFrameDefault"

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
	uint64_t interpreted;		/* stacks in CPython's loop, with no function of its program */
	uint64_t lineless;		/* samples in a named function, whose line is not known */
};

static bool in_user_space(const struct dso *dso)
{
	return dso->kind == DSO_FILE || dso->kind == DSO_JIT;
}

static bool hides_python(const struct frame_list *stack)
{
	bool in_loop = false;

	for (size_t i = 0; i < stack->count; i++) {
		if (stack->frames[i]->dso->kind == DSO_JIT)
			return false;
		in_loop |= !strcmp(stack->frames[i]->function, PYTHON_LOOP);
	}
	return in_loop;
}

static bool lacks_line(const struct frame *frame)
{
	return frame->dso->kind == DSO_FILE && !frame->unknown && !frame->file;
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
	survey->interpreted += hides_python(&walk->stack) ? samples : 0;
	survey->lineless += lacks_line(walk->stack.frames[0]) ? samples : 0;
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
	return intern_printf("%s is not on this machine, or cannot be read; give a copy of the recorded machine's files with --symfs DIR",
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

static bool is_stripped(const struct dso *dso)
{
	return dso->kind == DSO_FILE && dso->image;
}

static int most_frames_first(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return (a->frames < b->frames) - (a->frames > b->frames);
}

/* Stripped files have one cure, so they share a warning. */
static void advise_on_stripped(const struct survey *survey)
{
	uint64_t innermost = 0, frames = 0;
	const char *names = "";
	size_t count = 0;

	for (size_t i = 0; i < survey->nr_tallies; i++) {
		const struct tally *tally = &survey->tallies[i];

		if (!tally->dso || !is_stripped(tally->dso))
			continue;
		if (count++ < MAX_FILES_NAMED)
			names = intern_printf("%s%s%s", names, *names ? ", " : "", tally->dso->name);
		innermost += tally->innermost;
		frames += tally->frames;
	}
	if (percent_of(innermost, survey->samples) >= NOTABLE_SAMPLES ||
	    percent_of(frames, survey->frames) >= NOTABLE_STRIPPED)
		pr_warning("%.0f%% of frames have no name: %s%s %s stripped; install the debug packages (on Debian, -dbgsym or -dbg), or rebuild without stripping",
			   percent_of(frames, survey->frames), names,
			   count > MAX_FILES_NAMED ? " and others" : "", count > 1 ? "are" : "is");
}

static void advise_on_missing(const struct survey *survey)
{
	uint64_t unexplained = 0;
	size_t named = 0;

	for (size_t i = 0; i < survey->nr_tallies; i++) {
		const struct tally *tally = &survey->tallies[i];
		double frames = percent_of(tally->frames, survey->frames);
		const struct dso *dso = tally->dso;

		if (!dso || dso->kind == DSO_LABEL || is_stripped(dso))
			continue;
		if (named < MAX_FILES_NAMED &&
		    (dso->rebuilt || frames >= NOTABLE_FRAMES ||
		     percent_of(tally->innermost, survey->samples) >= NOTABLE_SAMPLES)) {
			pr_warning("%.0f%% of frames have no name: %s", frames, explain(dso));
			named++;
		} else {
			unexplained += tally->frames;
		}
	}
	if (percent_of(unexplained, survey->frames) >= NOTABLE_STRIPPED)
		pr_warning("%.0f%% of frames lie in many files that are missing or changed; `pmutap report --sort file` lists them, and --symfs DIR gives copies",
			   percent_of(unexplained, survey->frames));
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

static void advise_on_detail(const struct survey *survey, const struct symbol_options *options)
{
	double interpreted = percent_of(survey->interpreted, survey->samples);
	double lineless = percent_of(survey->lineless, survey->samples);

	if (interpreted >= NOTABLE_FRAMES)
		pr_note("%.0f%% of stacks show Python's interpreter, but not the functions that it runs; for those, record with --call-graph dwarf and run Python 3.12 or later with -X perf",
			interpreted);
	if (options->lines && lineless >= NOTABLE_LINELESS)
		pr_warning("%.0f%% of samples have a function but no source line; rebuild with -g, or install the debug packages",
			   lineless);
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
	qsort(survey.tallies, survey.nr_tallies, sizeof(*survey.tallies), most_frames_first);
	advise_on_missing(&survey);
	advise_on_stripped(&survey);
	advise_on_detail(&survey, &profile->options.symbols);
	dict_for_each(dsos, dso)
		if (dso->jit.first_bad_line)
			pr_warning("%s: line %zu is not \"START SIZE NAME\" with hexadecimal numbers; such lines were skipped",
				   dso->file.path, dso->jit.first_bad_line);
	free(survey.tallies);
}
