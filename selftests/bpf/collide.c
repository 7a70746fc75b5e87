// SPDX-License-Identifier: GPL-2.0-only
// ldflags: -lbpf
// cflags: -Itools/pmutap
/*
 * A workload for `pmutap record --aggregate` whose stacks collide.  Chance will
 * not do that to a 64-bit hash, so between two runs of the same loop it makes
 * the recorder's entries look like those of other stacks.
 */
#include <bpf/bpf.h>
#include <string.h>
#include <unistd.h>

#include "bpf/maps.h"
#include "load.h"
#include "system.h"

static int newest_tallies(void)
{
	int found = -1;

	for (__u32 id = 0; !bpf_map_get_next_id(id, &id);) {
		int fd = bpf_map_get_fd_by_id(id);
		struct bpf_map_info info = {};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && !strcmp(info.name, "tallies"))
			found = fd;
	}
	return must(found);
}

/* So few instructions that the first run meets nearly every address that the second does. */
static __attribute__((noinline)) void count_down(void)
{
	for (long left = 10 * MSEC; left; left--)
		asm volatile("");
}

int main(void)
{
	int map = newest_tallies();
	struct stack_tally tally;
	static struct stack_key keys[1024];
	size_t nr = 0;

	count_down();
	/* An update moves its entry within the bucket, so a walk that updates may never end. */
	while (nr < sizeof(keys) / sizeof(*keys) &&
	       !bpf_map_get_next_key(map, nr ? &keys[nr - 1] : NULL, &keys[nr]))
		nr++;
	while (nr--) {
		must(bpf_map_lookup_elem(map, &keys[nr], &tally));
		tally.check++;
		must(bpf_map_update_elem(map, &keys[nr], &tally, BPF_EXIST));
	}
	count_down();
	return 0;
}
