// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "script/fields.h"
#include "util/alloc.h"
#include "util/message.h"

#define WHO_AND_WHEN	(FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT))
#define WHERE		(FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))

static const struct {
	const char *name;
	uint64_t needs;		/* of the samples */
	const char *cure;
} fields[NR_FIELDS] = {
	[FIELD_COMM] = { "comm" },
	[FIELD_PID] = { "pid" },
	[FIELD_TID] = { "tid" },
	[FIELD_CPU] = { "cpu", PERF_SAMPLE_CPU, "record with --sample-cpu" },
	[FIELD_TIME] = { "time", PERF_SAMPLE_TIME, "record with -T" },
	[FIELD_PERIOD] = { "period" },
	[FIELD_EVENT] = { "event" },
	[FIELD_TRACE] = { "trace" },
	[FIELD_ADDR] = { "addr", PERF_SAMPLE_ADDR, "page faults have it" },
	[FIELD_STATE] = { "state", PERF_SAMPLE_WEIGHT, "wall-clock has it" },
	[FIELD_CGROUP] = { "cgroup", PERF_SAMPLE_CGROUP, "record with --all-cgroups" },
	[FIELD_IP] = { "ip" },
	[FIELD_SYM] = { "sym" },
	[FIELD_SYMOFF] = { "symoff" },
	[FIELD_DSO] = { "dso" },
	[FIELD_SRCLINE] = { "srcline" },
};

static bool is_perfs(const char *name)
{
	static const char * const names[] = {
		"bpf-output", "brcntr", "brstack", "brstackdisasm", "brstackinsn", "brstackinsnlen", "brstackoff",
		"brstacksym", "callindent", "code_page_size", "data_page_size", "data_src", "disasm", "dsoff", "flags",
		"ins_lat", "insn", "insnlen", "ipc", "iregs", "machine_pid", "metric", "misc", "phys_addr",
		"retire_lat", "srccode", "synth", "tod", "uregs", "vcpu", "weight",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

static int parse_field(struct field_set *set, const char *word, const char **foreign)
{
	const char *name = word + (*word == '+' || *word == '-');

	for (int field = 0; field < NR_FIELDS; field++) {
		if (strcmp(name, fields[field].name))
			continue;
		set->replaces |= name == word;
		*(*word == '-' ? &set->removed : &set->added) |= 1U << field;
		return 0;
	}
	if (!is_perfs(name))
		return fail_usage("-F has no field '%s'; it has %s", name,
				  "comm, pid, tid, cpu, time, period, event, trace, addr, state, cgroup, ip, sym, symoff, dso and srcline");
	if (*word != '-')
		*foreign = intern(name);
	return 0;
}

int field_choice_parse(struct field_choice *choice, const char *text, const char **foreign)
{
	static const char * const kinds[] = { "hw", "sw", "trace" };
	char *copy = xstrdup(text), *rest = copy, *word;
	const char *kind = strchr(copy, ':') ? strsep(&rest, ":") : NULL;
	struct field_set set = { .replaces = !*rest };
	bool known = !kind;
	int status = 0;

	while (!status && (word = strsep(&rest, ",")))
		status = *word ? parse_field(&set, word, foreign) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct field_set *own = &choice->kinds[i];

		if (kind && strcmp(kind, kinds[i]))
			continue;
		known = true;
		*own = set.replaces ? set : (struct field_set){
			own->replaces, own->added | set.added, (own->removed & ~set.added) | set.removed,
		};
	}
	if (!status && !known)
		status = fail_usage("-F takes hw:, sw: or trace: before its fields, not '%s:'", kind);
	free(copy);
	return status;
}

bool field_choice_names(const struct field_choice *choice, enum field field)
{
	return (choice->kinds[0].added | choice->kinds[1].added | choice->kinds[2].added) >> field & 1;
}

unsigned int fields_of(const struct field_choice *choice, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct field_set *set = &choice->kinds[attr->type < ARRAY_SIZE(choice->kinds) ? attr->type : 0];
	unsigned int chosen = WHO_AND_WHEN | FIELD(PERIOD) | WHERE;

	if (attr->type == PERF_TYPE_TRACEPOINT)
		chosen = WHO_AND_WHEN | FIELD(TRACE) | (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? WHERE : 0);
	chosen = ((set->replaces ? 0 : chosen) | set->added) & ~set->removed;
	if (attr->type != PERF_TYPE_TRACEPOINT && chosen & FIELD(TRACE))
		pr_warning("the samples of %s have no trace; tracepoints have it, and -F trace:FIELD,... is for those alone",
			   event->name);
	if (attr->type != PERF_TYPE_TRACEPOINT)
		chosen &= ~FIELD(TRACE);
	for (int field = 0; field < NR_FIELDS; field++) {
		if (!(fields[field].needs & ~attr->sample_type))
			continue;
		if (chosen & set->added & 1U << field)
			pr_warning("the samples of %s have no %s; %s", event->name, fields[field].name, fields[field].cure);
		chosen &= ~(1U << field);
	}
	return chosen;
}
