// SPDX-License-Identifier: GPL-2.0-only
/* Victims that are moved among cgroups, one of which lies inside another. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "torture.h"

static const char *const paths[NR_CGROUPS] = {
	"/sys/fs/cgroup", "/sys/fs/cgroup/torture", "/sys/fs/cgroup/torture/inner",
};

void make_cgroups(void)
{
	for (int i = 0; i < NR_CGROUPS; i++) {
		if (access(paths[i], F_OK))
			must(mkdir(paths[i], 0755));
		arena->cgroups[i] = must(open(paths[i], O_RDONLY));
	}
}

/* One that an orphan of a victim is still in stays. */
void remove_cgroups(void)
{
	for (int i = NR_CGROUPS - 1; i; i--)
		rmdir(paths[i]);
}

void run_cgroups(__u64 seed)
{
	int procs[NR_CGROUPS];

	for (int i = 0; i < NR_CGROUPS; i++)
		procs[i] = must(openat(arena->cgroups[i], "cgroup.procs", O_WRONLY));

	while (!arena->stop) {
		pid_t victim = arena->victims[pick(&seed, NR_VICTIMS)];
		__u64 began = now_ns();

		/* It may have gone. */
		if (victim && dprintf(procs[pick(&seed, NR_CGROUPS)], "%d", victim) > 0)
			arena->deeds[CGROUP_MOVES]++;
		/* A move holds up every fork and exit for a grace period. */
		rest_after(began, 3, pick(&seed, 50) * MSEC);
	}
}
