// SPDX-License-Identifier: GPL-2.0-only
/* Why code has no name or no line, and threads no name of their own. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/adviser.h"
#include "output/units.h"
#include "util/alloc.h"

/* In percent.  Nearly every stack has a nameless frame or two in the C library. */
#define NOTABLE_SELF		5
#define NOTABLE_CALLERS		10
#define NOTABLE_STRIPPED	34
#define NOTABLE_LINELESS	34
#define NOTABLE_OUTSIDERS	1

#define MAX_FILES_NAMED		4

/* The nameless frames of a DSO, or of several, as a percentage of all such frames. */
struct tally {
	struct dso *dso;
	double self, callers;
};

struct survey {
	struct adviser *adviser;
	struct tally *tallies;		/* by the DSO's index */
	size_t nr_tallies;
	double callers;			/* the weight of all frames but the innermost */
	uint64_t lineless;		/* in a named function, whose line is not known */
	uint64_t generated;		/* likewise, in generated code */
	uint64_t unsplit;		/* in a file whose .dwo files could not be had */
	uint64_t packed;		/* or whose .dwp file is beyond this elfutils */
	uint64_t outsiders;
};

static void survey_stack(struct survey *survey, const struct stack_walk *walk)
{
	bool outsider = walk->key->thread == &walk->profile->stream.machine.outsider;
	const struct frame *own = walk->stack.frames[0];
	uint64_t weight = walk->entry->weight;

	for (size_t i = 0; i < walk->stack.count; i++) {
		const struct frame *frame = walk->stack.frames[i];
		struct tally *tally = &survey->tallies[dict_index(frame->dso)];

		survey->callers += i && frame->dso->kind != DSO_LABEL ? weight : 0;
		/* A caller in no mapping is a fault of the walk, which has advice of its own. */
		if (!frame->unknown || (frame->dso->kind == DSO_UNMAPPED && (i || outsider)))
			continue;
		tally->dso = frame->dso;
		*(i ? &tally->callers : &tally->self) += weight;
	}
	survey->outsiders += outsider ? weight : 0;
	survey->generated += own->dso->kind == DSO_JIT && !own->unknown && !own->file ? weight : 0;
	if (own->dso->kind == DSO_FILE && !own->unknown) {
		survey->lineless += own->file ? 0 : weight;
		if (own->dso->image->sources.lacks_split_unit)
			*(own->dso->image->package == PACKAGE_TOO_NEW ? &survey->packed : &survey->unsplit) += weight;
	}
}

static const char *explain_file(const struct dso *dso)
{
	const char *path = dso->file.path, *symfs = dso->file.symfs;
	char id[BUILD_ID_HEX_SIZE];

	build_id_hex(&dso->file.id, id);
	if (!strcmp(path, VDSO32_NAME))
		return "it is in the vDSO of a 32-bit process, whose symbols are not recorded; its callers show what it was asked for";
	if (!strcmp(path, PERFDATA_VDSO_NAME))
		return "the recorded kernel's vDSO is not in the build-id cache; copy ~/.debug from the recorded machine, or report there";
	if (dso->rebuilt && *symfs)
		return intern_printf("%s%s is not the recorded build, whose id is %s; put that one there",
				     symfs, path, id);
	if (dso->rebuilt && *id)
		return intern_printf("%s was rebuilt after the recording, which has build id %s; record again, give the old file with --symfs DIR, or if that was on another machine copy its ~/.debug",
				     path, id);
	if (dso->rebuilt)
		return intern_printf("%s changed after the recording; record again, or give the old file with --symfs DIR",
				     path);
	if (*symfs)
		return intern_printf("%s%s is missing, or cannot be read; copy it there from the recorded machine",
				     symfs, path);
	return intern_printf("%s is not on this machine, or cannot be read; give a copy of the recorded machine's files with --symfs DIR",
			     path);
}

static const char *explain_jit(const struct dso *dso)
{
	const char *path = intern_printf("%s%s", dso->file.symfs, dso->file.path);

	if (dso->kept)
		return intern_printf("process %d had not listed all of its generated code when the recording ended; record until it ends, or with a runtime option that lists code at once, as node's --perf-basic-prof does",
				     dso->pid);
	if (dso->planted)
		return intern_printf("%s is another user's link, which is not followed; put the map itself there",
				     path);
	if (!dso->missing)
		return intern_printf("%s does not list all of the generated code; have the runtime write it at its end, or throughout",
				     path);
	if (!access(path, F_OK))
		return intern_printf("%s is not a regular file that this user can read; report as its owner, or have the runtime write it anew",
				     path);
	return intern_printf("the code was generated at run time and there is no %s; run node with --perf-basic-prof; name a JVM with `pmutap record -p`, or run it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
			     path);
}

static const char *explain_kernel(const struct dso *dso)
{
	const struct symbol_options *options = &dso->set->options;
	struct kernel *kernel = &dso->set->kernel;

	if (dso->kind == DSO_KERNEL && options->vmlinux)
		return dso->rebuilt ? "the file given with --vmlinux is not the recorded kernel, by its build id" :
		       "the file given with --vmlinux has no symbols for it; give the ELF file from the kernel's debug package, not vmlinuz, or use --kallsyms";
	for (int which = 0; which < NR_KERNEL_LISTS; which++)
		if (kernel_has_list(kernel, which))
			return intern_printf("the kernel's list of symbols lacks this part of %s, as it does code that was unloaded or rebuilt; give --kallsyms a copy of /proc/kallsyms from while that was loaded",
					     dso->name);
	if (!kernel_is_running(kernel))
		return "the recorded kernel is not the running one, and its symbols are not in the build-id cache; give a copy of its /proc/kallsyms with --kallsyms FILE";
	if (geteuid())
		return "the kernel hides its symbols; report as root, or give root's copy of /proc/kallsyms with --kallsyms FILE";
	return "/proc/kallsyms hides its addresses even from root here, or they are of another boot; set kernel.kptr_restrict to 1 and record again, or give a copy from the host with --kallsyms FILE";
}

static const char *explain(const struct dso *dso)
{
	switch (dso->kind) {
	case DSO_FILE:
		return explain_file(dso);
	case DSO_JIT:
		return explain_jit(dso);
	case DSO_UNMAPPED:
		return "it lies in no recorded mapping; if records were lost, record with a larger ring (-m), and otherwise as a user who can read the process's /proc/PID/maps";
	default:
		return explain_kernel(dso);
	}
}

static bool is_stripped(const struct dso *dso)
{
	return dso->kind == DSO_FILE && dso->image;
}

static int largest_first(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;
	double x = a->self + a->callers, y = b->self + b->callers;

	return (x < y) - (x > y);
}

static bool is_notable(const struct tally *tally, double of_callers)
{
	return tally->self >= NOTABLE_SELF || tally->callers >= of_callers;
}

/* The figure is Self if that matters, since deep stacks make any share of frames small. */
static void warn(const struct survey *survey, const struct tally *tally, const char *cause)
{
	struct adviser *adviser = survey->adviser;

	if (tally->self >= NOTABLE_SELF || tally->self >= tally->callers)
		adviser_warn(adviser, tally->self,
			     intern_printf("%s has no name", adviser_self(adviser)), cause);
	else
		adviser_warn(adviser, tally->callers, "callers have no name", cause);
}

static void add_to(struct tally *sum, const struct tally *part)
{
	sum->self += part->self;
	sum->callers += part->callers;
}

/* Stripped files have one cure, so they share a warning. */
static void advise_on_stripped(const struct survey *survey)
{
	struct tally sum = {};
	const char *names = "";
	size_t count = 0;

	for (size_t i = 0; i < survey->nr_tallies; i++) {
		const struct tally *tally = &survey->tallies[i];

		if (!tally->dso || !is_stripped(tally->dso))
			continue;
		if (count++ < MAX_FILES_NAMED)
			names = intern_printf("%s%s%s", names, *names ? ", " : "", tally->dso->name);
		add_to(&sum, tally);
	}
	if (is_notable(&sum, NOTABLE_STRIPPED))
		warn(survey, &sum,
		     intern_printf("%s%s %s stripped; install the debug packages (on Debian, -dbgsym or -dbg), set DEBUGINFOD_URLS, or rebuild without stripping",
				   names, count > MAX_FILES_NAMED ? " and others" : "",
				   count > 1 ? "are" : "is"));
}

static void advise_on_missing(const struct survey *survey)
{
	struct tally unexplained = {};
	size_t named = 0;

	for (size_t i = 0; i < survey->nr_tallies; i++) {
		const struct tally *tally = &survey->tallies[i];

		if (!tally->dso || is_stripped(tally->dso))
			continue;
		if (named < MAX_FILES_NAMED &&
		    (tally->dso->rebuilt || is_notable(tally, NOTABLE_CALLERS))) {
			warn(survey, tally, explain(tally->dso));
			named++;
		} else {
			add_to(&unexplained, tally);
		}
	}
	if (unexplained.self >= 2 * NOTABLE_SELF || unexplained.callers >= NOTABLE_STRIPPED)
		warn(survey, &unexplained,
		     "it lies in many files and JIT maps that are missing or changed; `pmutap report --sort file` lists them, and --symfs DIR gives copies");
}

static void advise_on_detail(const struct survey *survey)
{
	struct adviser *adviser = survey->adviser;
	const struct symbol_options *options = &adviser->profile->stream.machine.dsos.options;
	const struct event *event = adviser->event;
	double lineless = percent_of(survey->lineless, event->weight);
	double generated = percent_of(survey->generated, event->weight);
	double unsplit = percent_of(survey->unsplit, event->weight);
	double packed = percent_of(survey->packed, event->weight);
	double outsiders = percent_of(survey->outsiders, event->weight);

	if (options->lines && lineless >= NOTABLE_LINELESS)
		adviser_warn(adviser, lineless,
			     intern_printf("%s has a function but no source line", adviser_self(adviser)),
			     "rebuild with -g, or install the debug packages");
	if (options->lines && generated >= NOTABLE_LINELESS)
		adviser_warn(adviser, generated, intern_printf("%s is generated code without lines", adviser_self(adviser)),
			     "only a jitdump file has them; run node with --perf-prof, or a JVM with perf's libperf-jvmti.so");
	if (options->inlines && unsplit >= NOTABLE_SELF)
		adviser_warn(adviser, unsplit,
			     intern_printf("%s may lack its inlined functions", adviser_self(adviser)),
			     "a .dwo file is missing, or lies where another user could replace it; report as the user who built it, or rebuild without -gsplit-dwarf");
	if (options->inlines && packed >= NOTABLE_SELF)
		adviser_warn(adviser, packed,
			     intern_printf("%s may lack its inlined functions", adviser_self(adviser)),
			     "they are in a .dwp file, which elfutils reads only from 0.191 on; install that, or keep the .dwo files");
	if (outsiders >= NOTABLE_OUTSIDERS)
		adviser_warn(adviser, outsiders,
			     intern_printf("the profile is in %s",
					   adviser->profile->stream.machine.outsider.comm),
			     "the recorder could not see those threads' pids, names or mappings, and some of their time in the kernel passes for the idle task's; record from the host, or choose processes with -p");
}

void advise_on_names(struct adviser *adviser)
{
	struct stack_walk walk = { .profile = adviser->profile, .event = adviser->event };
	const struct dso_set *dsos = &adviser->profile->stream.machine.dsos;
	struct survey survey = { adviser, .nr_tallies = dsos->dsos.count };

	survey.tallies = xcalloc(survey.nr_tallies, sizeof(*survey.tallies));
	while (stack_walk_next(&walk))
		survey_stack(&survey, &walk);
	for (size_t i = 0; i < survey.nr_tallies; i++) {
		survey.tallies[i].self *= 100.0 / (adviser->event->weight ?: 1);
		survey.tallies[i].callers *= 100.0 / max(survey.callers, 1.0);
	}
	qsort(survey.tallies, survey.nr_tallies, sizeof(*survey.tallies), largest_first);
	advise_on_missing(&survey);
	advise_on_stripped(&survey);
	advise_on_detail(&survey);
	free(survey.tallies);
}
