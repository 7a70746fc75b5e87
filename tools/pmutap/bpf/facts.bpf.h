/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For both BPF programs: finding a sample's pid, tid, comm, CPU and mode (its "facts"), and
 * testing them against the rules of --filter.
 */
#ifndef PMUTAP_BPF_FACTS_BPF_H
#define PMUTAP_BPF_FACTS_BPF_H

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <bpf/bpf_helpers.h>

#include "maps.h"
#include "rule.h"

#define MAX_PID_LEVEL	32

/*
 * Set by the recorder.  A constant to the verifier, which removes the code that it rules out.
 * To the compiler it is writable, so it cannot share a section with the compiler's constants.
 */
#define SETTING		SEC(".rodata.settings")

struct rules rules SETTING;
struct pid_view view SETTING;

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, MAX_RULES);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} cgroups SEC(".maps");

#ifdef __TARGET_ARCH_arm64
#define sample_ip(ctx)		((ctx)->regs.pc)
#define sample_in_user(ctx)	(!((ctx)->regs.pstate & PSR_MODE_MASK))
#else
#define sample_ip(ctx)		((ctx)->regs.rip)
#define sample_in_user(ctx)	(!!((ctx)->regs.cs & 3))
#endif

/* Zero if it cannot be read.  Both architectures are little-endian. */
static __always_inline __u64 peek(__u64 address, __u32 size)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, size, (void *)address);
	return value;
}

static __always_inline __u64 upid_of(__u64 task, __u32 level)
{
	return peek(task + view.layout.task_pid, 8) + view.layout.pid_numbers +
	       level * view.layout.upid_size;
}

/* The helper knows only a task's innermost namespace; ours may be further out. */
static __always_inline void find_nested_pids(struct facts *facts)
{
	__u64 task = bpf_get_current_task();
	__u64 leader = peek(task + view.layout.task_leader, 8);
	__u32 levels = peek(peek(task + view.layout.task_pid, 8) + view.layout.pid_level, 4);

	for (__u32 level = 1; level < levels && level < MAX_PID_LEVEL; level++) {
		__u64 upid = upid_of(task, level);

		if (peek(peek(upid + view.layout.upid_ns, 8) + view.layout.ns_inode, 4) != view.inode)
			continue;
		facts->number[FIELD_TID] = peek(upid + view.layout.upid_nr, 4);
		facts->number[FIELD_PID] = peek(upid_of(leader, level) + view.layout.upid_nr, 4);
		return;
	}
}

/* A task that the recorder cannot see has pid zero, as it has in samples. */
static __always_inline void find_pids(struct facts *facts)
{
	struct bpf_pidns_info ids;

	if (!view.inode) {
		__u64 both = bpf_get_current_pid_tgid();

		facts->number[FIELD_PID] = both >> 32;
		facts->number[FIELD_TID] = both;
	} else if (!bpf_get_ns_current_pid_tgid(view.device, view.inode, &ids, sizeof(ids))) {
		facts->number[FIELD_PID] = ids.tgid;
		facts->number[FIELD_TID] = ids.pid;
	} else if (view.layout.upid_size) {
		find_nested_pids(facts);
	}
}

static __always_inline void find_facts(struct bpf_perf_event_data *ctx, struct facts *facts)
{
	*facts = (struct facts){};
	find_pids(facts);
	facts->number[FIELD_CPU] = bpf_get_smp_processor_id();
	facts->number[FIELD_USER] = sample_in_user(ctx);
	bpf_get_current_comm(&facts->comm, sizeof(facts->comm));
}

/* Global, so that it is verified once and not for each way through the rules. */
__noinline int follow_rule(const struct facts *facts, __u64 at)
{
	const struct rule *rule;

	if (!facts || at >= MAX_RULES)
		return RULE_DROP;
	rule = &rules.rule[at];
	if (rule->field == FIELD_CGROUP)
		return rule->next[bpf_current_task_under_cgroup(&cgroups, at) == 1];
	return rule->next[rule_holds(rule, facts)];
}

static __always_inline int filter_keeps(const struct facts *facts)
{
	__u32 at = 0;

	for (__u32 steps = 0; steps < rules.count && at < MAX_RULES; steps++)
		at = follow_rule(facts, at);
	return at != RULE_DROP;
}

char LICENSE[] SEC("license") = "GPL";

#endif
