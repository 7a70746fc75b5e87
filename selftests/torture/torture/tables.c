// SPDX-License-Identifier: GPL-2.0-only
/* Answering the module's requests for unwind tables with random ones. */
#include <errno.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "torture.h"

#define NR_RULES	16
#define NR_ROWS		2048

#ifdef __aarch64__
#define NR_REGISTERS	32
#define REG_SP		31
#else
#define NR_REGISTERS	16
#define REG_SP		7
#endif

/* Mostly small, so that walks get somewhere. */
static int random_offset(__u64 *seed)
{
	return one_in(seed, 10) ? (int)random_next(seed) : 8 * ((int)pick(seed, 12) - 4);
}

static struct pmutap_rule random_rule(__u64 *seed)
{
	return (struct pmutap_rule){
		.kind = one_in(seed, 2) ? PMUTAP_RULE_CFA : pick(seed, PMUTAP_NR_RULE_KINDS),
		.flags = random_next(seed) & random_next(seed),
		.cfa_register = one_in(seed, 4) ? pick(seed, NR_REGISTERS) : REG_SP,
		.other_register = pick(seed, NR_REGISTERS),
		.cfa_offset = 32 + random_offset(seed),
		.ra_offset = random_offset(seed),
		.fp_offset = random_offset(seed),
		.bx_offset = random_offset(seed),
		.cfa_addend = random_offset(seed),
	};
}

void load_random_table(__u64 *seed)
{
	struct pmutap_wanted wanted = { .size = sizeof(wanted) };
	struct pmutap_rule rules[NR_RULES];
	__u32 offsets[NR_ROWS];
	__u16 choices[NR_ROWS];
	struct pmutap_table table = {
		sizeof(table), sizeof(*rules), 0, one_in(seed, 10) ? 0 : NR_ROWS, NR_RULES,
		(uintptr_t)offsets, (uintptr_t)choices, (uintptr_t)rules,
	};
	bool spoilt = one_in(seed, 10);

	if (one_in(seed, 30))
		ioctl(session_fd(), PMUTAP_IOC_TABLE_PRUNE);
	if (ioctl(session_fd(), PMUTAP_IOC_TABLE_WANTED, &wanted))
		return;
	table.key = wanted.key;
	for (int i = 0; i < NR_RULES; i++)
		rules[i] = random_rule(seed);
	for (int i = 0; i < NR_ROWS; i++) {
		offsets[i] = 512 * i + pick(seed, 512);
		choices[i] = pick(seed, NR_RULES);
	}
	if (spoilt)
		rules[pick(seed, NR_RULES)].other_register = NR_REGISTERS + pick(seed, 200);

	if (ioctl(session_fd(), PMUTAP_IOC_TABLE_LOAD, &table)) {
		if (errno != (spoilt ? EINVAL : EEXIST))
			die("loading a table: %m");
	} else if (spoilt) {
		die("a table that names no register was loaded");
	} else {
		arena->deeds[getuid() ? PLAIN_TABLES : TABLES]++;
	}
}
