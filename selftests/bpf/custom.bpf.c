// SPDX-License-Identifier: GPL-2.0-only
/* Programs such as a user gives to `pmutap record --bpf`. */
#include "program.h"

MAP(counts, HASH, 1, 4, 8, 0);

__u64 runs;

SEC("perf_event")
int every_fourth(void *ctx)
{
	return ++runs % 4 == 0;
}

SEC("perf_event")
int careless(void *ctx)
{
	return *(int *)bpf_map_lookup_elem(&counts, &(__u32){ 0 });
}
