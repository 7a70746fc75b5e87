// SPDX-License-Identifier: GPL-2.0-only
#include "program.h"

#define MAX_RUNS	64

MAP(stacks, STACK_TRACE, 256, 4, DEPTH * 8, 0);
MAP(trie, LPM_TRIE, 4, sizeof(struct trie_key), 4, BPF_F_NO_PREALLOC);

__u64 runs;
struct sighting seen[MAX_RUNS];

/* Only zero drops a sample. */
SEC("perf_event")
int keep_every_third(struct bpf_perf_event_data *ctx)
{
	return ++runs % 3 ? 0 : -2;
}

SEC("perf_event")
int look_around(struct bpf_perf_event_data *ctx)
{
	__u64 run = runs++;
	struct sighting *now = &seen[run % MAX_RUNS];

	now->ip = sample_ip(ctx);
	now->period = ctx->sample_period;
	now->addr = ctx->addr;
	bpf_perf_prog_read_value(ctx, &now->value, sizeof(now->value));
	bpf_get_stack(ctx, now->kernel, sizeof(now->kernel), 0);
	bpf_get_stack(ctx, now->user, sizeof(now->user), BPF_F_USER_STACK);
	now->user_id = bpf_get_stackid(ctx, &stacks, BPF_F_USER_STACK | BPF_F_REUSE_STACKID);
	return 1;
}

SEC("perf_event")
int allocate(struct bpf_perf_event_data *ctx)
{
	struct trie_key key = { 32, 1 };

	return bpf_map_update_elem(&trie, &key, &key.data, BPF_ANY);
}

SEC("socket")
int other_type(void *ctx)
{
	return 0;
}
