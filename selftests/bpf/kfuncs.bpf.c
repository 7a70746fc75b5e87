// SPDX-License-Identifier: GPL-2.0-only
/* What only newer kernels allow: kernel functions, and the helpers that need their pointers. */
#include "program.h"

struct cgroup {};
struct task_struct {};

struct perf_event {
	struct perf_event *group_leader;
	int oncpu;
} __attribute__((preserve_access_index));

struct bpf_perf_event_data_kern {
	struct perf_event *event;
} __attribute__((preserve_access_index));

void *bpf_cast_to_kern_ctx(void *ctx) __ksym;
struct task_struct *bpf_task_from_pid(int pid) __ksym;
void bpf_task_release(struct task_struct *task) __ksym;
struct cgroup *bpf_cgroup_from_id(__u64 id) __ksym;
void bpf_cgroup_release(struct cgroup *cgroup) __ksym;

static void *(*storage_get)(void *, struct cgroup *, void *, __u64) = (void *)FUNC_CGRP_STORAGE_GET;
static long (*storage_delete)(void *, struct cgroup *) = (void *)FUNC_CGRP_STORAGE_DELETE;

#define __ref	__attribute__((btf_type_tag("kptr")))

struct held {
	const struct task_struct __ref *task;	/* without "const", clang 14 drops the tag */
};

struct {
	__uint(type, MAP_TYPE_CGRP_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
} cgroup_storage SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct held);
} holder SEC(".maps");

__u32 pid;
__u64 runs, saw_event, exchanged, stored;

static __always_inline void exchange_task(void)
{
	struct held *slot = bpf_map_lookup_elem(&holder, &(__u32){ 0 });
	struct task_struct *task = slot ? bpf_task_from_pid(pid) : NULL;

	if (task)
		task = bpf_kptr_xchg(&slot->task, task);
	if (task) {
		bpf_task_release(task);
		exchanged++;
	}
}

SEC("perf_event")
int call_kfuncs(struct bpf_perf_event_data *ctx)
{
	struct bpf_perf_event_data_kern *inside = bpf_cast_to_kern_ctx(ctx);
	struct cgroup *root;

	runs++;
	saw_event += inside->event->oncpu == -1 && inside->event->group_leader->oncpu == -1;
	exchange_task();
	root = bpf_cgroup_from_id(1);
	if (root) {
		stored += storage_get(&cgroup_storage, root, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE) &&
			  !storage_delete(&cgroup_storage, root);
		bpf_cgroup_release(root);
	}
	return 0;
}
