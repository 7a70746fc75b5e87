/* SPDX-License-Identifier: GPL-2.0-only */
/* A compiled filter expression, as the parser and the BPF programs share it. */
#ifndef PMUTAP_BPF_RULE_H
#define PMUTAP_BPF_RULE_H

#include <linux/types.h>

#define MAX_RULES	32
#define COMM_SIZE	16

/* Where evaluation can end, numbered after every rule. */
#define RULE_KEEP	MAX_RULES
#define RULE_DROP	(MAX_RULES + 1)

enum rule_field {
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_USER,	/* 1 in user mode, 0 in the kernel */
	FIELD_COMM,
	FIELD_CGROUP,	/* the cgroup is in the "cgroups" map, under this rule's number */
};

union comm {
	char text[COMM_SIZE];
	__u64 words[2];
};

/* Evaluation starts at the first rule and only ever moves forward. */
struct rule {
	__u32 field;
	__u32 next[2];		/* if the rule does not hold, and if it does */
	__u32 low, high;	/* a number matches if it is within these, inclusive */
	union comm name, mask;	/* a name matches if it equals @name under @mask */
};

struct rules {
	__u32 count;
	struct rule rule[MAX_RULES];
};

/* What the rules test of a sample.  Its cgroup is tested by a helper instead. */
struct facts {
	__u32 number[FIELD_COMM];	/* by field */
	union comm comm;
};

static inline int rule_holds(const struct rule *rule, const struct facts *facts)
{
	__u32 field = rule->field;

	if (field < FIELD_COMM)
		return facts->number[field] >= rule->low && facts->number[field] <= rule->high;
	return !(((facts->comm.words[0] ^ rule->name.words[0]) & rule->mask.words[0]) |
		 ((facts->comm.words[1] ^ rule->name.words[1]) & rule->mask.words[1]));
}

#endif
