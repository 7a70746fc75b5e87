// SPDX-License-Identifier: GPL-2.0-only
/*
 * Offsets are looked up here and not by CO-RE relocations, which would keep
 * the programs from loading at all on a kernel without BTF.
 */
#include <bpf/btf.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "bpf/loader.h"
#include "bpf/pid_view.h"
#include "util/message.h"

/* The kernel gives the initial namespace this inode on every boot. */
#define INITIAL_PID_NS	0xeffffffcU
#define KERNEL_MINOR_BITS	20

struct search {
	struct btf *btf;
	bool failed;
};

static const struct btf_type *find_struct(struct search *search, const char *name)
{
	int id = btf__find_by_name_kind(search->btf, name, BTF_KIND_STRUCT);

	return id < 0 ? NULL : btf__type_by_id(search->btf, id);
}

static __u32 offset_of(struct search *search, const char *name, const char *member)
{
	const struct btf_type *type = find_struct(search, name);

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(search->btf, btf_members(type)[i].name_off), member))
			return btf_member_bit_offset(type, i) / 8;
	search->failed = true;
	return 0;
}

static struct pid_layout find_layout(void)
{
	struct search search = { .btf = kernel_has_btf() ? btf__parse_raw(KERNEL_BTF) : NULL };
	struct pid_layout layout = {};

	if (!search.btf)
		return layout;

	layout.task_leader = offset_of(&search, "task_struct", "group_leader");
	layout.task_pid = offset_of(&search, "task_struct", "thread_pid");
	layout.pid_level = offset_of(&search, "pid", "level");
	layout.pid_numbers = offset_of(&search, "pid", "numbers");
	layout.upid_nr = offset_of(&search, "upid", "nr");
	layout.upid_ns = offset_of(&search, "upid", "ns");
	layout.ns_inode = offset_of(&search, "pid_namespace", "ns") +
			  offset_of(&search, "ns_common", "inum");
	if (!search.failed)
		layout.upid_size = find_struct(&search, "upid")->size;
	btf__free(search.btf);
	return layout;
}

int own_pid_view(struct pid_view *view)
{
	struct stat ns;

	*view = (struct pid_view){};
	if (stat("/proc/self/ns/pid", &ns)) {
		/* A kernel without pid namespaces has the directory, but not the file. */
		if (access("/proc/self/ns", F_OK))
			return fail("cannot tell which pid namespace this is: %s; mount /proc",
				    strerror(errno));
		return 0;
	}
	if (ns.st_ino == INITIAL_PID_NS)
		return 0;

	view->device = (__u64)major(ns.st_dev) << KERNEL_MINOR_BITS | minor(ns.st_dev);
	view->inode = ns.st_ino;
	view->layout = find_layout();
	if (!view->layout.upid_size)
		pr_note("this kernel has no BTF, so tasks in pid namespaces below this one get pid 0");
	return 0;
}
