/* SPDX-License-Identifier: GPL-2.0-only */
/* The addresses and build ids of the running kernel and its modules. */
#ifndef PMUTAP_CAPTURE_KERNEL_LAYOUT_H
#define PMUTAP_CAPTURE_KERNEL_LAYOUT_H

#include "symbols/build_id.h"

#define KERNEL_HIDDEN_CURE	"sudo sysctl kernel.kptr_restrict=1, and run as root"

struct kernel_part {
	char module[64];	/* empty for the kernel */
	char *name;		/* PERFDATA_KERNEL_NAME, a module's file, or "[module]" */
	__u64 start, size;
	struct build_id id;
	bool gone;		/* a module that has been unloaded since */
};

struct kernel_layout {
	const char *symbol;	/* the symbol at the kernel's start address */
	struct kernel_part *parts;
	size_t count, capacity;	/* the kernel first; none if addresses are hidden */
};

void kernel_layout_read(struct kernel_layout *layout);
/* Append the modules that have been loaded since. */
void kernel_layout_update(struct kernel_layout *layout);
void kernel_layout_free(struct kernel_layout *layout);
/* A short text that changes whenever the kernel's symbols do; to be freed. */
char *kernel_layout_stamp(const struct kernel_layout *layout);

#endif
