// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/bpf_symbols.h"
#include "util/alloc.h"

/* The kernel's bound on the functions of a program. */
#define MAX_FUNCTIONS	256

struct program {
	struct bpf_prog_info info;
	__u64 starts[MAX_FUNCTIONS], tags[MAX_FUNCTIONS];
	__u32 sizes[MAX_FUNCTIONS];
	struct bpf_func_info functions[MAX_FUNCTIONS];
};

static bool read_program(__u32 id, struct program *program)
{
	int fd = bpf_prog_get_fd_by_id(id), err;
	__u32 size = sizeof(program->info);

	if (fd < 0)
		return false;
	program->info = (struct bpf_prog_info){
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)program->starts,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)program->sizes,
		.nr_prog_tags = MAX_FUNCTIONS,
		.prog_tags = (uintptr_t)program->tags,
		.nr_func_info = MAX_FUNCTIONS,
		.func_info_rec_size = sizeof(*program->functions),
		.func_info = (uintptr_t)program->functions,
	};
	err = bpf_obj_get_info_by_fd(fd, &program->info, &size);
	close(fd);
	/* The kernel clears the pointer where it hides its addresses. */
	return !err && program->info.jited_ksyms;
}

/* Without BTF a program has only the short name that its loader gave, and its functions none. */
static const char *function_name(const struct program *program, const struct btf *btf, __u32 index)
{
	const struct btf_type *type = NULL;

	if (btf && index < program->info.nr_func_info)
		type = btf__type_by_id(btf, program->functions[index].type_id);
	if (type)
		return btf__name_by_offset(btf, type->name_off);
	return program->info.nr_jited_ksyms > 1 ? "F" : program->info.name;
}

static void list_functions(const struct program *program, program_function_fn *fn, void *context)
{
	const struct bpf_prog_info *info = &program->info;
	struct btf *btf = info->btf_id ? btf__load_from_kernel_by_id(info->btf_id) : NULL;

	for (__u32 i = 0; i < info->nr_jited_ksyms && i < MAX_FUNCTIONS; i++) {
		const char *own = function_name(program, btf, i);
		char *name = xasprintf("bpf_prog_%016llx%s%s", (__u64)be64toh(program->tags[i]),
				       *own ? "_" : "", own);

		/* An interpreted program has no code. */
		if (program->sizes[i])
			fn(program->starts[i], program->sizes[i], name, context);
		free(name);
	}
	btf__free(btf);
}

__u32 programs_for_each(__u32 after, program_function_fn *fn, void *context)
{
	struct program program;

	while (!bpf_prog_get_next_id(after, &after))
		if (read_program(after, &program))
			list_functions(&program, fn, context);
	return after;
}
