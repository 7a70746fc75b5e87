// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "commands/unmatched.h"
#include "profile/place.h"
#include "util/message.h"

#define CHECK_SPELLING	"spell --dsos and --symbols as `pmutap report` shows them"

/* Sets as in struct filter, of all that would have selected something. */
struct met {
	struct dict pids, tids, comms, dsos, symbols;
};

static void add_name(struct dict *set, const char *name)
{
	if (name)
		dict_get(set, name, strlen(name), NULL);
}

static bool has_name(const struct dict *set, const char *name)
{
	return dict_find(set, name, strlen(name));
}

/* The names that filter_keeps_code() compares. */
static void add_frame(struct met *met, const struct frame *frame)
{
	add_name(&met->dsos, frame->dso->name);
	add_name(&met->dsos, frame->dso->file.path);
	add_name(&met->dsos, basename(frame->dso->file.path));
	add_name(&met->symbols, frame->name);
	add_name(&met->symbols, frame->symbol);
}

static struct met met_in_samples(struct profile *profile)
{
	struct frame_list stack = {};
	const struct entry *entry;
	struct met met = {};

	dict_for_each(&profile->entries, entry) {
		const struct entry_key *key = dict_key(&profile->entries, entry);
		size_t self;

		dict_get(&met.pids, &key->thread->pid, sizeof(key->thread->pid), NULL);
		dict_get(&met.tids, &key->thread->tid, sizeof(key->thread->tid), NULL);
		add_name(&met.comms, key->thread->comm);
		if (!filter_looks_at_code(&profile->stream.filter))
			continue;
		stack_frames(&profile->stream.stacks, key->stack, key->waiting ? key->depth : 1, &stack);
		self = self_frame(&stack, key->waiting);
		do
			add_frame(&met, stack.frames[self]);
		while (stack.frames[self++]->inlined);
	}
	free(stack.frames);
	return met;
}

static void met_free(struct met *met)
{
	dict_clear(&met->pids);
	dict_clear(&met->tids);
	dict_clear(&met->comms);
	dict_clear(&met->dsos);
	dict_clear(&met->symbols);
}

/* The stack table has the frames of the samples that --dsos and --symbols have rejected, too. */
static bool is_in_a_stack(struct profile *profile, const char *name, bool is_dso)
{
	const struct location *location;
	struct met met = {};
	bool found;

	stack_table_resolve(&profile->stream.stacks);
	dict_for_each(&profile->stream.stacks.locations, location)
		for (size_t i = 0; i < location->nr_frames; i++)
			add_frame(&met, &location->frames[i]);
	found = has_name(is_dso ? &met.dsos : &met.symbols, name);
	met_free(&met);
	return found;
}

/* Why @name, of --dsos or else of --symbols, has selected nothing; NULL if no stack has it. */
static const char *why_not_selected(struct profile *profile, const char *name, bool is_dso)
{
	const struct filter *filter = &profile->stream.filter;

	if (!is_in_a_stack(profile, name, is_dso))
		return NULL;
	if (filter->dsos.count && filter->symbols.count)
		return "a sample must be taken in one of --symbols, and that function must be in one of --dsos";
	return intern_printf("%s is only a caller, and %s selects by Self; for what it calls, use `pmutap report %s%s`",
			     name, is_dso ? "--dsos" : "--symbols", is_dso ? "--children" : "--callees ", is_dso ? "" : name);
}

const char *why_no_code_matches(struct profile *profile)
{
	const struct filter *filter = &profile->stream.filter;
	const struct dict *wanted = filter->symbols.count ? &filter->symbols : &filter->dsos;
	const char *why = NULL;
	const void *item;

	dict_for_each(wanted, item)
		why = why ?: why_not_selected(profile, dict_key(wanted, item), !filter->symbols.count);
	return why ?: CHECK_SPELLING;
}

static void warn_of_code(struct profile *profile, const struct dict *met, bool is_dso, const char *name)
{
	const struct dict *wanted = is_dso ? &profile->stream.filter.dsos : &profile->stream.filter.symbols;
	const void *item;

	dict_for_each(wanted, item) {
		const char *text = dict_key(wanted, item);

		if (!has_name(met, text))
			pr_warning("%s '%s' selects nothing in %s; %s", is_dso ? "--dsos" : "--symbols", text, name,
				   why_not_selected(profile, text, is_dso) ?: CHECK_SPELLING);
	}
}

static void warn_of_threads(const struct dict *wanted, const struct dict *met, const char *option, const char *name)
{
	bool by_name = !strcmp(option, "--comms");
	const void *item;

	dict_for_each(wanted, item) {
		const void *key = dict_key(wanted, item);

		if (!dict_find(met, key, by_name ? strlen(key) : sizeof(int)))
			pr_warning("%s %s selects nothing in %s; `pmutap report --sort process,thread` lists the threads", option,
				   by_name ? intern_printf("'%s'", (const char *)key) : intern_printf("%d", *(const int *)key), name);
	}
}

void warn_of_unmatched(struct profile *profile, const char *name)
{
	const struct filter *filter = &profile->stream.filter;
	struct met met;

	/* An item that is alone in its list has selected every sample that is here. */
	if (filter->pids.count < 2 && filter->tids.count < 2 && filter->comms.count < 2 && filter->dsos.count < 2 &&
	    filter->symbols.count < 2)
		return;
	met = met_in_samples(profile);
	warn_of_threads(&filter->pids, &met.pids, "--pid", name);
	warn_of_threads(&filter->tids, &met.tids, "--tid", name);
	warn_of_threads(&filter->comms, &met.comms, "--comms", name);
	warn_of_code(profile, &met.dsos, true, name);
	warn_of_code(profile, &met.symbols, false, name);
	met_free(&met);
}
