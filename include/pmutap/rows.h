/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An unwind table in memory: checking it, and finding a rule in it.  Like walker.h, this
 * is compiled into the module and into the tools, where it is fuzzed.
 */
#ifndef PMUTAP_ROWS_H
#define PMUTAP_ROWS_H

#include <pmutap/walker.h>

/* struct pmutap_table explains the fields. */
struct pmutap_rows {
	__u32 nr_rows, nr_rules;
	const __u32 *offsets;
	const __u16 *choices;
	const struct pmutap_rule *rules;
};

static inline bool pmutap_rule_valid(const struct pmutap_rule *rule)
{
	return rule->kind < PMUTAP_NR_RULE_KINDS && rule->cfa_register < PMUTAP_NR_REGISTERS &&
	       rule->other_register < PMUTAP_NR_REGISTERS;
}

static inline bool pmutap_row_valid(const struct pmutap_rows *rows, __u32 row)
{
	return rows->choices[row] < rows->nr_rules &&
	       (!row || rows->offsets[row - 1] < rows->offsets[row]);
}

/* Nothing else need be true of a table for every walk by it to be safe. */
static inline bool pmutap_rows_valid(const struct pmutap_rows *rows)
{
	for (__u32 i = 0; i < rows->nr_rules; i++)
		if (!pmutap_rule_valid(&rows->rules[i]))
			return false;
	for (__u32 i = 0; i < rows->nr_rows; i++)
		if (!pmutap_row_valid(rows, i))
			return false;
	return true;
}

/* The rule for the code at @offset in the file. */
static inline const struct pmutap_rule *pmutap_rows_find(const struct pmutap_rows *rows,
							 __u64 offset)
{
	__u32 low = 0, high = rows->nr_rows;

	while (low < high) {
		__u32 middle = low + (high - low) / 2;

		if (rows->offsets[middle] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &rows->rules[rows->choices[low - 1]] : pmutap_no_rule();
}

#endif /* PMUTAP_ROWS_H */
