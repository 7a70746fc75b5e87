// SPDX-License-Identifier: GPL-2.0-only
/* Call each helper that the kernel offers, and count the times that it answers well. */
#include "program.h"

#define SIGUSR1		10
#define SIGUSR2		12
#define MAGIC		0x1122334455667788ULL

struct settings set SEC(".rodata.settings");

__u64 runs;
__u64 passed[NR_HELPERS];
__u64 frames[4];
char buffer[64];

MAP(hash, HASH, 4, 4, 8, 0);
MAP(queue, QUEUE, 4, 0, 8, 0);
MAP(per_cpu, PERCPU_ARRAY, 1, 4, 8, 0);
MAP(stacks, STACK_TRACE, 64, 4, 32, 0);
MAP(ring, RINGBUF, 1 << 16, 0, 0, 0);
MAP(user_ring, USER_RINGBUF, 1 << 16, 0, 0, 0);
MAP(cgroups, CGROUP_ARRAY, 1, 4, 4, 0);
MAP(counter, PERF_EVENT_ARRAY, 1, 4, 4, 0);
MAP(output, PERF_EVENT_ARRAY, 1, 4, 4, 0);
MAP(tails, PROG_ARRAY, 1, 4, 4, 0);

#define OFFERED(name)	(set.offered[BPF_FUNC_##name])
#define PASS(name)	(passed[BPF_FUNC_##name]++)
#define TRY(name, good)	((void)(OFFERED(name) && (good) && PASS(name)))

static long count_call(void *map, void *key, void *value, void *calls)
{
	++*(int *)calls;
	return 0;
}

static long count_turn(__u32 turn, void *calls)
{
	++*(int *)calls;
	return 0;
}

static long count_entry(struct bpf_dynptr *entry, void *unused)
{
	return 0;
}

/* The groups are global functions, so that each is verified by itself. */
__noinline int try_maps(void)
{
	__u64 value = MAGIC, *found;
	__u32 key = 0;
	int calls = 0;

	TRY(map_update_elem, !bpf_map_update_elem(&hash, &key, &value, BPF_ANY));
	found = bpf_map_lookup_elem(&hash, &key);
	TRY(map_lookup_elem, found && *found == MAGIC);
	TRY(for_each_map_elem, bpf_for_each_map_elem(&hash, count_call, &calls, 0) == 1);
	TRY(map_delete_elem, !bpf_map_delete_elem(&hash, &key));
	TRY(map_push_elem, !bpf_map_push_elem(&queue, &value, 0));
	TRY(map_peek_elem, !bpf_map_peek_elem(&queue, &value));
	TRY(map_pop_elem, !bpf_map_pop_elem(&queue, &value) && value == MAGIC);
	TRY(map_lookup_percpu_elem, bpf_map_lookup_percpu_elem(&per_cpu, &key, 0));
	return 0;
}

__noinline int try_rings(void)
{
	__u64 value = MAGIC, *entry;
	struct bpf_dynptr pointer;

	TRY(ringbuf_output, !bpf_ringbuf_output(&ring, &value, 8, BPF_RB_FORCE_WAKEUP));
	TRY(ringbuf_query, bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) >= 8);
	entry = bpf_ringbuf_reserve(&ring, 8, 0);
	if (entry) {
		bpf_ringbuf_submit(entry, 0);
		PASS(ringbuf_reserve);
		PASS(ringbuf_submit);
	}
	entry = bpf_ringbuf_reserve(&ring, 8, 0);
	if (entry) {
		bpf_ringbuf_discard(entry, 0);
		PASS(ringbuf_discard);
	}
	TRY(user_ringbuf_drain, bpf_user_ringbuf_drain(&user_ring, count_entry, NULL, 0) == 1);

	if (!bpf_ringbuf_reserve_dynptr(&ring, 8, 0, &pointer)) {
		PASS(ringbuf_reserve_dynptr);
		PASS(ringbuf_submit_dynptr);
	}
	bpf_ringbuf_submit_dynptr(&pointer, 0);
	if (!bpf_ringbuf_reserve_dynptr(&ring, 8, 0, &pointer))
		PASS(ringbuf_discard_dynptr);
	bpf_ringbuf_discard_dynptr(&pointer, 0);
	return 0;
}

__noinline int try_memory(void)
{
	void *task = (void *)bpf_get_current_task();
	struct bpf_dynptr pointer;
	__u64 value = MAGIC;

	TRY(probe_read_user, !bpf_probe_read_user(buffer, 7, set.text) && buffer[5] == 'p');
	TRY(probe_read_user_str, bpf_probe_read_user_str(buffer, 16, set.text) == 7);
	TRY(probe_read, !bpf_probe_read(&value, 8, set.text));
	TRY(probe_read_str, bpf_probe_read_str(&value, 8, set.text) == 7);
	TRY(probe_read_kernel_str, bpf_probe_read_kernel_str(&value, 8, buffer) == 7);
	TRY(probe_read_kernel, bpf_probe_read_kernel(&value, 8, NULL) < 0);
	TRY(get_current_task, !bpf_probe_read_kernel(&value, 8, task));
	/* Refused in an interrupt, and elsewhere because the text is read-only. */
	TRY(probe_write_user, bpf_probe_write_user((void *)set.text, buffer, 1) < 0);

	value = MAGIC;
	TRY(dynptr_from_mem, !bpf_dynptr_from_mem(buffer, 8, 0, &pointer));
	TRY(dynptr_write, !bpf_dynptr_write(&pointer, 0, &value, 8, 0));
	TRY(dynptr_read, !bpf_dynptr_read(&value, 8, &pointer, 0, 0) && value == MAGIC);
	TRY(dynptr_data, bpf_dynptr_data(&pointer, 0, 8));
	return 0;
}

__noinline int try_text(void)
{
	static const char format[] = "%d %pS", digits[] = "42";
	__u64 args[] = { 42, 0 };
	unsigned long whole = 0;
	long number = 0;
	int calls = 0;

	TRY(snprintf, bpf_snprintf(buffer, 16, format, args, sizeof(args)) > 3);
	TRY(strncmp, !bpf_strncmp(buffer, 2, digits));
	TRY(strtol, bpf_strtol(buffer, 3, 10, &number) == 2 && number == 42);
	TRY(strtoul, bpf_strtoul(buffer, 3, 10, &whole) == 2 && whole == 42);
	TRY(trace_printk, bpf_trace_printk(format, sizeof(format), 42, 0) > 0);
	TRY(trace_vprintk, bpf_trace_vprintk(format, sizeof(format), args, sizeof(args)) > 0);
	TRY(loop, bpf_loop(3, count_turn, &calls, 0) == 3);
	return 0;
}

__noinline int try_surroundings(void)
{
	struct bpf_pidns_info ids;

	TRY(ktime_get_ns, bpf_ktime_get_ns());
	TRY(ktime_get_boot_ns, bpf_ktime_get_boot_ns());
	TRY(ktime_get_tai_ns, bpf_ktime_get_tai_ns());
	TRY(jiffies64, bpf_jiffies64());
	TRY(get_prandom_u32, bpf_get_prandom_u32() != bpf_get_prandom_u32());
	TRY(get_smp_processor_id, !bpf_get_smp_processor_id());
	TRY(get_numa_node_id, !bpf_get_numa_node_id());
	TRY(get_current_pid_tgid, bpf_get_current_pid_tgid() >> 32 == set.pid);
	TRY(get_ns_current_pid_tgid,
	    !bpf_get_ns_current_pid_tgid(set.ns_device, set.ns_inode, &ids, sizeof(ids)) &&
	    ids.tgid == set.pid);
	TRY(get_current_uid_gid, !bpf_get_current_uid_gid());
	TRY(get_current_comm, !bpf_get_current_comm(buffer, 16) && buffer[0] == 'h');
	TRY(get_cgroup_classid, !bpf_get_cgroup_classid(NULL));
	TRY(get_current_cgroup_id, bpf_get_current_cgroup_id());
	TRY(get_current_ancestor_cgroup_id, bpf_get_current_ancestor_cgroup_id(0) == 1);
	TRY(current_task_under_cgroup, bpf_current_task_under_cgroup(&cgroups, 0) == 1);
	/* Both use one deferred work, so they take turns. */
	if (runs % 2)
		TRY(send_signal, !bpf_send_signal(SIGUSR1));
	else
		TRY(send_signal_thread, !bpf_send_signal_thread(SIGUSR2));
	return 0;
}

SEC("perf_event")
int call_helpers(struct bpf_perf_event_data *ctx)
{
	struct bpf_perf_event_value value;
	struct bpf_stack_build_id located;

	runs++;
	try_maps();
	try_rings();
	try_memory();
	try_text();
	try_surroundings();

	TRY(perf_prog_read_value,
	    !bpf_perf_prog_read_value(ctx, &value, sizeof(value)) && value.counter && value.running);
	TRY(get_stack, bpf_get_stack(ctx, frames, sizeof(frames), 0) >= 0 &&
	    bpf_get_stack(ctx, &located, sizeof(located), BPF_F_USER_STACK | BPF_F_USER_BUILD_ID) > 0);
	/* Another context's stack may have taken the bucket. */
	TRY(get_stackid, bpf_get_stackid(ctx, &stacks, BPF_F_USER_STACK | BPF_F_REUSE_STACKID) >= 0);
	TRY(get_attach_cookie, !bpf_get_attach_cookie(ctx));
	TRY(read_branch_records, bpf_read_branch_records(ctx, buffer, 24, 0) == -ENOENT);
	TRY(get_branch_snapshot, bpf_get_branch_snapshot(buffer, 24, 0) == -ENOENT);
	TRY(perf_event_read, (long)bpf_perf_event_read(&counter, 0) > 0);
	TRY(perf_event_read_value, !bpf_perf_event_read_value(&counter, 0, &value, sizeof(value)));
	TRY(perf_event_output, !bpf_perf_event_output(ctx, &output, 0, frames, 8));
	return 0;
}

/* Apart from the rest, because the module refuses tail calls in a context switch. */
SEC("perf_event")
int call_tail(struct bpf_perf_event_data *ctx)
{
	bpf_tail_call(ctx, &tails, 0);
	return 0;
}

SEC("perf_event")
int tail(struct bpf_perf_event_data *ctx)
{
	struct bpf_perf_event_value value;

	runs++;
	TRY(tail_call, !bpf_perf_prog_read_value(ctx, &value, sizeof(value)));
	return 0;
}
