// SPDX-License-Identifier: GPL-2.0-only
/* Change every kind of map that has a lock. */
#include "program.h"

#define KEYS	64

MAP(lru, LRU_HASH, KEYS / 4, 4, 8, 0);
MAP(hash, HASH, KEYS, 4, 8, 0);
MAP(growing, HASH, KEYS, 4, 8, BPF_F_NO_PREALLOC);
MAP(trie, LPM_TRIE, KEYS, sizeof(struct trie_key), 8, BPF_F_NO_PREALLOC);
MAP(queue, QUEUE, KEYS, 0, 8, 0);
MAP(stacks, STACK_TRACE, 8, 4, 64, 0);

__u64 samples, updates, calls;

static __always_inline int churn(void *ctx, int with_trie)
{
	struct trie_key key = { 32, bpf_get_prandom_u32() % KEYS };
	__u64 value = key.data;
	int done = !bpf_map_update_elem(&lru, &key.data, &value, BPF_ANY);

	bpf_map_update_elem(&hash, &key.data, &value, BPF_ANY);
	bpf_map_update_elem(&growing, &key.data, &value, BPF_ANY);
	bpf_map_push_elem(&queue, &value, BPF_EXIST);
	bpf_get_stackid(ctx, &stacks, BPF_F_REUSE_STACKID);
	if (with_trie)
		done &= !bpf_map_update_elem(&trie, &key, &value, BPF_ANY);

	key.data = (key.data + 1) % KEYS;
	bpf_map_delete_elem(&lru, &key.data);
	bpf_map_delete_elem(&hash, &key.data);
	bpf_map_delete_elem(&growing, &key.data);
	if (with_trie)
		bpf_map_delete_elem(&trie, &key);
	return done;
}

static __always_inline int churn_on_sample(void *ctx, int with_trie)
{
	__sync_fetch_and_add(&updates, churn(ctx, with_trie));
	__sync_fetch_and_add(&samples, 1);
	return 0;
}

SEC("perf_event")
int on_sample(void *ctx)
{
	return churn_on_sample(ctx, 1);
}

SEC("perf_event")
int on_switch(void *ctx)
{
	return churn_on_sample(ctx, 0);
}

/* Programs of this type hold the maps' locks without raising bpf_prog_active. */
SEC("raw_tp/sys_enter")
int on_system_call(void *ctx)
{
	churn(ctx, 1);
	calls++;
	return 0;
}
