// SPDX-License-Identifier: GPL-2.0-only
#include <linux/elf.h>
#include <linux/hugetlb.h>
#include <linux/mman.h>
#include <linux/pagemap.h>

#include "compat/fs.h"
#include "encode/mapping.h"
#include "encode/path.h"

#define NOTE_GNU_BUILD_ID	3

/* Bytes of the file; no more with larger pages, as interrupts are off. */
#define SEARCHED		SZ_4K

/* The file can change under us, so each piece is copied before it is checked. */
static bool peek(void *to, const void *page, u64 offset, size_t size)
{
	return offset <= SEARCHED - size && !copy_from_kernel_nofault(to, page + offset, size);
}

static bool find_in_notes(struct pmutap_mapping *map, const void *page, u64 at, u64 size)
{
	struct {
		Elf64_Nhdr head;
		char name[4];
	} note;

	for (u64 end = at + size; at < end && peek(&note, page, at, sizeof(note));
	     at += sizeof(note.head) + ALIGN((u64)note.head.n_namesz, 4) +
		   ALIGN((u64)note.head.n_descsz, 4)) {
		if (note.head.n_type != NOTE_GNU_BUILD_ID || note.head.n_namesz != 4 ||
		    memcmp(note.name, "GNU", 4) || note.head.n_descsz > sizeof(map->build_id))
			continue;
		if (peek(map->build_id, page, at + sizeof(note), note.head.n_descsz))
			map->build_id_size = note.head.n_descsz;
		return true;
	}
	return false;
}

/* Program header @n, of either class, as far as it is needed here. */
static bool peek_segment(Elf64_Phdr *segment, const void *page, unsigned int n)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} file;
	Elf32_Phdr narrow;

	if (!peek(&file, page, 0, sizeof(file)) || memcmp(file.wide.e_ident, ELFMAG, SELFMAG))
		return false;
	if (file.wide.e_ident[EI_CLASS] == ELFCLASS64)
		return n < file.wide.e_phnum &&
		       peek(segment, page, file.wide.e_phoff + n * sizeof(*segment),
			    sizeof(*segment));

	if (n >= file.narrow.e_phnum ||
	    !peek(&narrow, page, file.narrow.e_phoff + n * sizeof(narrow), sizeof(narrow)))
		return false;
	segment->p_type = narrow.p_type;
	segment->p_offset = narrow.p_offset;
	segment->p_filesz = narrow.p_filesz;
	return true;
}

/* Linkers put the note in the first page, which the loader has just read. */
static void find_build_id(struct pmutap_mapping *map, struct file *file)
{
	struct page *page = find_get_page(file->f_mapping, 0);
	Elf64_Phdr segment;

	if (!page)
		return;
	for (unsigned int n = 0; PageUptodate(page) &&
	     peek_segment(&segment, page_address(page), n); n++)
		if (segment.p_type == PT_NOTE &&
		    find_in_notes(map, page_address(page), segment.p_offset, segment.p_filesz))
			break;
	put_page(page);
}

static void describe_file(struct pmutap_mapping *map, struct file *file, char *buf)
{
	const struct path *path = file_user_path(file);
	const struct inode *inode = d_inode(path->dentry);

	map->dev = inode->i_sb->s_dev;
	map->inode = inode->i_ino;
	map->generation = inode->i_generation;
	map->name = pmutap_path_name(path, buf);
	if (IS_ERR(map->name))
		map->name = "//toolong";
}

static const char *anonymous_name(struct vm_area_struct *vma)
{
	const struct mm_struct *mm = vma->vm_mm;
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	if (name)
		return name;
	if (vma->vm_start < mm->brk && vma->vm_end > mm->start_brk)
		return "[heap]";
	if (vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack)
		return "[stack]";
	return "//anon";
}

void pmutap_mapping_describe(struct pmutap_mapping *map, struct vm_area_struct *vma,
			     char *path, bool build_id)
{
	vm_flags_t flags = vma->vm_flags;

	*map = (struct pmutap_mapping){
		.start	= vma->vm_start,
		.length	= vma->vm_end - vma->vm_start,
		.offset	= (u64)vma->vm_pgoff << PAGE_SHIFT,
		.prot	= (flags & VM_READ ? PROT_READ : 0) | (flags & VM_WRITE ? PROT_WRITE : 0) |
			  (flags & VM_EXEC ? PROT_EXEC : 0),
		.flags	= (flags & VM_MAYSHARE ? MAP_SHARED : MAP_PRIVATE) |
			  (flags & VM_LOCKED ? MAP_LOCKED : 0) |
			  (is_vm_hugetlb_page(vma) ? MAP_HUGETLB : 0),
	};
	if (!vma->vm_file) {
		map->name = anonymous_name(vma);
		return;
	}
	describe_file(map, vma->vm_file, path);
	/* If the file is truncated meanwhile, letting go of its page frees that, which sleeps on RT. */
	if (build_id && !IS_ENABLED(CONFIG_PREEMPT_RT))
		find_build_id(map, vma->vm_file);
}
