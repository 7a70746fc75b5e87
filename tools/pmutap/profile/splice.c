// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each call of the interpreter's loop runs a "run" of Python frames, of which the module marks the
 * outermost.  So the runs and the native frames of the loop pair up, in order.
 */
#include <stdlib.h>

#include "perfdata/cursor.h"
#include "profile/splice.h"
#include "python/role.h"
#include "util/alloc.h"

#define CUT_FLAGS	(PMUTAP_PYTHON_TOO_DEEP | PMUTAP_PYTHON_UNREADABLE)

struct line {
	struct dso *script;
	uint64_t address;
};

/* One sample's new stack. */
struct splice {
	struct splicer *splicer;
	const struct sample *sample;
	size_t used;			/* of its Python frames */
	uint32_t *stack;
	size_t depth;
	bool first_alone;		/* the innermost frame is a run, though it has no mark */
};

void splicer_init(struct splicer *splicer, struct stack_table *stacks)
{
	*splicer = (struct splicer){ stacks, DICT_OF(struct line), xcalloc(MAX_STACK_DEPTH, sizeof(uint32_t)) };
}

void splicer_restart(struct splicer *splicer)
{
	dict_clear(&splicer->lines);
}

void splicer_free(struct splicer *splicer)
{
	splicer_restart(splicer);
	free(splicer->native);
}

bool splicer_take_line(struct splicer *splicer, const struct perf_event_header *record)
{
	struct cursor in = { (const char *)record, record->size };
	const struct perfdata_python_line *head = cursor_take(&in, 1, sizeof(*head));
	const char *name = cursor_next_string(&in), *file = cursor_next_string(&in);
	struct line *line;

	if (in.overrun)
		return false;
	line = dict_get(&splicer->lines, &head->number, sizeof(head->number), NULL);
	line->script = dso_get(&splicer->stacks->machine->dsos, DSO_SCRIPT, *file ? file : "?", NULL);
	line->address = dso_script_address(line->script,
					   &(struct script_line){ intern(name), head->line, head->first_line });
	return true;
}

static void push(struct splice *splice, uint32_t location)
{
	if (splice->depth < MAX_STACK_DEPTH)
		splice->stack[splice->depth++] = location;
}

/* Adds one run, or with @all every one that is left. */
static void add_python(struct splice *splice, bool all)
{
	struct stack_table *stacks = splice->splicer->stacks;
	const struct sample *sample = splice->sample;

	while (splice->used < sample->nr_python) {
		uint32_t frame = sample->python[splice->used++], number = frame >> 1;
		const struct line *line = dict_find(&splice->splicer->lines, &number, sizeof(number));

		push(splice, line ? stack_number(stacks, line->script, line->address) :
				    stack_number(stacks, stacks->unnamed_python, 0));
		if (splice->used == sample->nr_python && sample->python_flags & CUT_FLAGS)
			push(splice, stack_number(stacks, stacks->cuts[sample->python_flags & PMUTAP_PYTHON_TOO_DEEP ?
									 CUT_DEPTH : CUT_FAULT], 0));
		if ((frame & PERFDATA_PYTHON_ENTERED || (splice->first_alone && splice->used == 1)) && !all)
			return;
	}
}

static struct location *native_at(const struct splicer *splicer, size_t index)
{
	return splicer->stacks->locations.values[splicer->native[index]];
}

static enum python_role role_at(const struct splicer *splicer, size_t index)
{
	struct location *location = native_at(splicer, index);

	if (!location->python_role)
		location->python_role = python_role(location->dso, location->address);
	return location->python_role;
}

/* With -X perf, Python calls its loop through a stub that has the function's name a second time. */
static bool is_interpreters_own(const struct splicer *splicer, size_t index)
{
	return role_at(splicer, index) != ROLE_NONE ||
	       (index && native_at(splicer, index)->dso->kind == DSO_JIT &&
		role_at(splicer, index - 1) == ROLE_LOOP);
}

/* The native frame before which all the runs go that are left by then; and how many loops there are. */
static size_t place_for_rest(const struct splicer *splicer, size_t depth, bool is_cut, size_t *loops)
{
	size_t place = depth - is_cut;

	for (size_t i = depth; i--;) {
		enum python_role role = role_at(splicer, i);

		if (!*loops && !is_cut && role != ROLE_NONE)
			place = i;
		*loops += role == ROLE_LOOP;
	}
	return place;
}

static size_t count_runs(const struct sample *sample)
{
	size_t runs = 0;

	for (size_t i = 0; i < sample->nr_python; i++)
		runs += sample->python[i] & PERFDATA_PYTHON_ENTERED;
	return runs;
}

static void mix(struct splice *splice, size_t depth, bool with_interpreter)
{
	const struct splicer *splicer = splice->splicer;
	bool is_cut = depth > 1 && native_at(splicer, depth - 1)->dso->kind == DSO_LABEL;
	size_t loops = 0, rest = place_for_rest(splicer, depth, is_cut, &loops);
	/* The innermost call of the loop has no frames while it begins and ends. */
	bool skip = !is_cut && !(splice->sample->python_flags & CUT_FLAGS) &&
		    loops == count_runs(splice->sample) + 1;

	/* Or, in 3.11, it has its first frame and has yet to mark it. */
	splice->first_alone = skip && splice->sample->python_flags & PERFDATA_PYTHON_STARTING &&
			      !(splice->sample->python[0] & PERFDATA_PYTHON_ENTERED);
	skip &= !splice->first_alone;
	for (size_t i = 0; i < depth; i++) {
		bool is_loop = role_at(splicer, i) == ROLE_LOOP;

		if (i == rest || (is_loop && !skip))
			add_python(splice, i == rest);
		skip &= !is_loop;
		if (with_interpreter || !is_interpreters_own(splicer, i))
			push(splice, splicer->native[i]);
	}
	add_python(splice, true);
}

size_t splice_python(struct splicer *splicer, const struct sample *sample, enum python_view view,
		     uint32_t stack[MAX_STACK_DEPTH], size_t depth)
{
	struct splice splice = { splicer, sample, 0, stack };

	if (view == PYTHON_ONLY) {
		add_python(&splice, true);
		if (!splice.depth)
			push(&splice, stack_number(splicer->stacks, splicer->stacks->outside_python, 0));
		return splice.depth;
	}
	if (!sample->nr_python)
		return depth;
	memcpy(splicer->native, stack, depth * sizeof(*stack));
	mix(&splice, depth, view == PYTHON_ALL);
	return splice.depth;
}
