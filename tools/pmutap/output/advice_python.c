// SPDX-License-Identifier: GPL-2.0-only
/* Why stacks show Python's interpreter, and not the functions that it runs. */
#include <string.h>

#include "output/adviser.h"
#include "output/units.h"
#include "python/build.h"

#define NOTABLE_HIDDEN	10
#define NOTABLE_UNNAMED	1

#define BY_PYTHON	"or run Python 3.12 or later with -X perf and record with --call-graph dwarf"

struct survey {
	uint64_t hidden, unnamed, shown, outside;
	struct dso *interpreter;	/* of the last stack that hides its Python */
};

static void survey_stack(struct survey *survey, const struct stack_walk *walk)
{
	struct dso *interpreter = NULL;
	bool shown = false, unnamed = false;

	for (size_t i = 0; i < walk->stack.count; i++) {
		const struct frame *frame = walk->stack.frames[i];

		shown |= frame->dso->kind == DSO_SCRIPT || frame->dso->kind == DSO_JIT;
		unnamed |= frame->dso == walk->profile->stream.stacks.unnamed_python;
		if (!strcmp(frame->function, PYTHON_LOOP))
			interpreter = frame->dso;
	}
	survey->outside += walk->stack.count &&
			   walk->stack.frames[0]->dso == walk->profile->stream.stacks.outside_python ? walk->entry->weight : 0;
	survey->shown += shown ? walk->entry->weight : 0;
	survey->unnamed += unnamed ? walk->entry->weight : 0;
	if (interpreter && !shown) {
		survey->hidden += walk->entry->weight;
		survey->interpreter = interpreter;
	}
}

static const char *explain(const struct survey *survey, const struct metadata *recording)
{
	const struct dso *dso = survey->interpreter;
	struct pmutap_python_layout layout;
	enum python_build build = dso->image ? python_build_of(dso->image->elf, &layout) : NOT_PYTHON;

	if (build == PYTHON_OTHER_VERSION)
		return intern_printf("%s is not one of the versions that can be read; use " PYTHON_VERSIONS ", " BY_PYTHON,
				     dso->name);
	if (build == PYTHON_OTHER_BUILD)
		return intern_printf("%s is an alpha or beta, 32-bit, or built --with-trace-refs; use an ordinary release, " BY_PYTHON,
				     dso->name);
	if (!recording->by_tables || !recording->on_module)
		return "record with `pmutap record -g` and the module, " BY_PYTHON;
	if (survey->shown)
		return "they were taken before the recorder had met that interpreter; record for longer, or start the recorder first with -a";
	return "they are not read with --aggregate, nor without the right to ptrace the process; record as root, and for more than a moment";
}

void advise_on_python(struct adviser *adviser)
{
	struct stack_walk walk = { .profile = adviser->profile, .event = adviser->event };
	struct survey survey = {};
	double hidden, unnamed;

	while (stack_walk_next(&walk))
		survey_stack(&survey, &walk);
	hidden = percent_of(survey.hidden, adviser->event->weight);
	unnamed = percent_of(survey.unnamed, adviser->event->weight);
	if (hidden >= NOTABLE_HIDDEN)
		adviser_warn(adviser, hidden, "stacks show Python's interpreter, but not the functions that it runs",
			     explain(&survey, &adviser->profile->stream.recording));
	if (survey.outside && !survey.shown)
		adviser_warn(adviser, percent_of(survey.outside, adviser->event->weight), "stacks have no Python frames",
			     "they come from `pmutap record -g` on the module, without --aggregate; if that made this, a report without --python only says more");
	if (unnamed >= NOTABLE_UNNAMED)
		adviser_warn(adviser, unnamed, "stacks have a [Python function]",
			     "new code came faster than the recorder took its names, or was not in memory; record at a lower rate (-F), or fewer processes");
}
