// SPDX-License-Identifier: GPL-2.0-only
/* The usual BPF profiler: count the stacks of one process. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(max_entries, 1024);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, 32 * sizeof(__u64));
} stacks SEC(".maps");

__u32 target;
__u64 samples;
long last_stack;

SEC("perf_event")
int on_sample(void *context)
{
	long stack;

	if (bpf_get_current_pid_tgid() >> 32 != target)
		return 0;
	stack = bpf_get_stackid(context, &stacks, BPF_F_USER_STACK | BPF_F_REUSE_STACKID);
	if (stack >= 0)
		last_stack = stack;
	__sync_fetch_and_add(&samples, 1);
	return 0;
}
