/* SPDX-License-Identifier: GPL-2.0-only */
/* An expression, bound to this machine's cgroups and our pid namespace. */
#ifndef PMUTAP_BPF_PREDICATE_H
#define PMUTAP_BPF_PREDICATE_H

#include "bpf/maps.h"
#include "bpf/rule.h"

struct bpf_map;

struct predicate {
	struct rules rules;
	struct pid_view view;
	int cgroup[MAX_RULES];	/* a directory, for each rule about one */
};

/* @text is NULL to keep everything.  A bad one ends the program, with the place marked. */
void predicate_compile(struct predicate *predicate, const char *text);
void predicate_release(struct predicate *predicate);

/* Fill the "cgroups" map of a loaded program. */
void predicate_set_cgroups(const struct predicate *predicate, const struct bpf_map *map);

#endif
