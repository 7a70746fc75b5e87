// SPDX-License-Identifier: GPL-2.0-only
// cflags: -mcpu=v3
/*
 * Count the samples that match an expression by thread and stack, and keep none.
 *
 * A stack-trace map has one slot for each hash value, so it turns stacks away
 * long before it is full, and gives each room for the deepest.  Here a hash map
 * holds the counts under a 64-bit hash, and the frames are packed into a store.
 */
#include "facts.bpf.h"

#define WORD_BYTES	sizeof(__u64)
#define HASH_FACTOR	0x9e3779b97f4a7c15ULL

struct tally_config config SETTING;
struct tally_totals totals;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct stack_key);
	__type(value, struct stack_tally);
} tallies SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct store_chunk));
} store SEC(".maps");

/* The sample in hand.  Programs of this type do not nest. */
struct walk {
	struct stack_key key;
	struct stack_tally tally;
	__u64 frames[2 * MAX_DEPTH];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct walk);
} walks SEC(".maps");

static __always_inline __u64 unwind(struct bpf_perf_event_data *ctx, __u64 *frames, __u32 depth,
				    __u64 flags)
{
	__u64 nr;

	if (!depth)
		return 0;
	nr = bpf_get_stack(ctx, frames, depth * WORD_BYTES, flags) / WORD_BYTES;
	/* An error comes out as too many.  The verifier must see this very number tested. */
	barrier_var(nr);
	return nr <= MAX_DEPTH ? nr : 0;
}

#ifdef __TARGET_ARCH_arm64
#define IS_BL(insn)	(((insn) & 0xfc000000) == 0x94000000)
#define IS_BLR(insn)	(((insn) & 0xfefff000) == 0xd63f0000)

/*
 * It names the caller of a frameless leaf.  Other functions may keep anything
 * in it, which would make every stack new, so it counts only after a call.
 */
static __always_inline __u64 user_link(struct bpf_perf_event_data *ctx, int in_user)
{
	__u64 link = ctx->regs.regs[30];
	__u32 insn;

	if (!in_user) {
		if (!config.have_task_regs)
			return 0;
		link = ((struct user_pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf()))->regs[30];
	}
	bpf_probe_read_user(&insn, sizeof(insn), (void *)link - sizeof(insn));
	return IS_BL(insn) || IS_BLR(insn) ? link : 0;
}
#else
static __always_inline __u64 user_link(struct bpf_perf_event_data *ctx, int in_user)
{
	return 0;
}
#endif

struct digest {
	__u64 hash, check;
};

static __always_inline void mix(struct digest *digest, __u64 word)
{
	digest->hash = (digest->hash ^ word) * HASH_FACTOR;
	digest->hash ^= digest->hash >> 29;
	digest->check = digest->check * 31 + word;
}

/* Global, so that it is verified once and not for each way through the filter. */
__noinline int digest_walk(struct walk *walk, const struct facts *facts)
{
	struct digest digest = {};
	__u32 nr;

	if (!walk || !facts)
		return 0;

	/* The name changes at exec, after which the same addresses mean other code. */
	mix(&digest, facts->comm.words[0]);
	mix(&digest, facts->comm.words[1]);
	mix(&digest, walk->tally.ip);
	mix(&digest, walk->tally.link);
	nr = walk->tally.nr_kernel + walk->tally.nr_user;
	for (__u32 i = 0; i < nr && i < 2 * MAX_DEPTH; i++)
		mix(&digest, walk->frames[i]);

	walk->key = (struct stack_key){
		.pid = facts->number[FIELD_PID],
		.tid = facts->number[FIELD_TID],
		.hash = digest.hash,
	};
	walk->tally.check = digest.check;
	return 0;
}

static __always_inline void take_stack(struct bpf_perf_event_data *ctx, struct walk *walk,
				       const struct facts *facts)
{
	int in_user = facts->number[FIELD_USER];
	__u64 nr_kernel = in_user ? 0 : unwind(ctx, walk->frames, config.kernel_depth, 0);
	__u64 nr_user = unwind(ctx, walk->frames + nr_kernel, config.user_depth, BPF_F_USER_STACK);

	walk->tally.nr_kernel = nr_kernel;
	walk->tally.nr_user = nr_user;
	walk->tally.ip = sample_ip(ctx);
	walk->tally.link = config.want_link && nr_user ? user_link(ctx, in_user) : 0;
	walk->tally.in_user = in_user;
	walk->tally.cpu = facts->number[FIELD_CPU];
	digest_walk(walk, facts);
}

/* The module lacked an unwind table.  In the ring the sample gets a copy, to be finished from. */
static __always_inline int is_partial(const struct walk *walk)
{
	__u64 last = (__u64)walk->tally.nr_kernel + walk->tally.nr_user - 1;

	barrier_var(last);
	return config.partial_mark && last < 2 * MAX_DEPTH && walk->frames[last] == config.partial_mark;
}

/* A tally of zero for a stack not seen before, or NULL if there is no room. */
static __always_inline struct stack_tally *add_stack(struct walk *walk)
{
	__u64 nr = walk->tally.nr_kernel + walk->tally.nr_user;
	__u64 first = __sync_fetch_and_add(&totals.frames_used, nr);
	struct store_chunk *chunk = bpf_map_lookup_elem(&store, &(__u32){ first / CHUNK_FRAMES });

	barrier_var(nr);
	if (!chunk || first >= config.room || nr > 2 * MAX_DEPTH)
		return NULL;
	bpf_probe_read_kernel(chunk->frames + first % CHUNK_FRAMES, nr * WORD_BYTES, walk->frames);
	walk->tally.first_frame = first;
	walk->tally.time = bpf_ktime_get_ns();

	/* Idle tasks share a pid, so another CPU may have got there first. */
	bpf_map_update_elem(&tallies, &walk->key, &walk->tally, BPF_NOEXIST);
	return bpf_map_lookup_elem(&tallies, &walk->key);
}

SEC("perf_event")
int pmutap_tally(struct bpf_perf_event_data *ctx)
{
	struct walk *walk = bpf_map_lookup_elem(&walks, &(__u32){ 0 });
	struct stack_tally *tally;
	struct facts facts;

	find_facts(ctx, &facts);
	if (!walk || !filter_keeps(&facts))
		return 0;

	take_stack(ctx, walk, &facts);
	if (is_partial(walk))
		return 1;
	tally = bpf_map_lookup_elem(&tallies, &walk->key) ?: add_stack(walk);
	if (!tally) {
		__sync_fetch_and_add(&totals.no_room, 1);
	} else if (tally->check != walk->tally.check) {
		__sync_fetch_and_add(&totals.collided, 1);
	} else {
		__sync_fetch_and_add(&tally->period, ctx->sample_period);
		__sync_fetch_and_add(&tally->samples, 1);
	}
	return 0;
}
