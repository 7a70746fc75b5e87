/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A --filter expression that is ready to load: its rules, the cgroups that they name, and
 * the pid namespace that its pids are in.
 */
#ifndef PMUTAP_BPF_PREDICATE_H
#define PMUTAP_BPF_PREDICATE_H

#include "bpf/maps.h"
#include "bpf/rule.h"
#include "util/macros.h"

struct bpf_map;

struct predicate {
	struct rules rules;
	struct pid_view view;
	int cgroup[MAX_RULES];	/* a directory, for each rule about one */
};

/* A NULL @text keeps every sample.  If @text is bad, the error message marks the place. */
__must_check int predicate_compile(struct predicate *predicate, const char *text);
void predicate_release(struct predicate *predicate);

/* Fill the "cgroups" map of a loaded program. */
__must_check int predicate_set_cgroups(const struct predicate *predicate,
				       const struct bpf_map *map);

#endif
