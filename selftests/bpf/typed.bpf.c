// SPDX-License-Identifier: GPL-2.0-only
/* The helpers and kernel functions that only a kernel with BTF lets a program call. */
#include "program.h"

struct task_struct {
	int tgid;
} __attribute__((preserve_access_index));

struct rq {
	int cpu;
} __attribute__((preserve_access_index));

__u32 pid, btf_int;
__u64 code;
__u64 runs;
__u64 passed[NR_HELPERS];
__u64 frames[4];
char buffer[32];

#define PASS_IF(name, good)	(passed[BPF_FUNC_##name] += !!(good))

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
} task_storage SEC(".maps");

static long found_vma(void *task, void *vma, void *unused)
{
	return 0;
}

SEC("perf_event")
int call_typed_helpers(struct bpf_perf_event_data *ctx)
{
	struct btf_ptr number = { .ptr = &pid, .type_id = btf_int };
	struct task_struct *task = bpf_get_current_task_btf();

	runs++;
	PASS_IF(get_current_task_btf, task->tgid == pid);
	PASS_IF(task_pt_regs, !bpf_probe_read_kernel(frames, 8, (void *)bpf_task_pt_regs(task)));
	PASS_IF(get_task_stack, bpf_get_task_stack(task, frames, sizeof(frames), BPF_F_USER_STACK) > 0 &&
		frames[0] == sample_ip(ctx));
	PASS_IF(find_vma, !bpf_find_vma(task, code, found_vma, NULL, 0));
	PASS_IF(snprintf_btf, bpf_snprintf_btf(buffer, sizeof(buffer), &number, sizeof(number), 0) > 0);
	PASS_IF(task_storage_get,
		bpf_task_storage_get(&task_storage, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE));
	PASS_IF(task_storage_delete, !bpf_task_storage_delete(&task_storage, task));
	return 0;
}

SEC("?perf_event")
int call_per_cpu_helpers(struct bpf_perf_event_data *ctx)
{
	struct rq *rq = bpf_per_cpu_ptr(&runqueues, 1);

	runs++;
	PASS_IF(per_cpu_ptr, rq && rq->cpu == 1);
	PASS_IF(this_cpu_ptr, !((struct rq *)bpf_this_cpu_ptr(&runqueues))->cpu);
	return 0;
}
