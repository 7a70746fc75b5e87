// SPDX-License-Identifier: GPL-2.0-only
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "perfdata/cursor.h"
#include "symbols/elf_copy.h"
#include "util/macros.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD	2
#endif

/* A sparse file can be of any size at no cost to its owner, and a packed one nearly so. */
#define MAX_COPY	(8ULL << 30)
#define MAX_GROWTH	64
#define MAX_XZ_MEMORY	(256 << 20)

/* A file in memory.  Its pages cost nothing until they are written. */
struct copy {
	int fd;
	char *bytes;
	size_t size;
};

/* It has @size bytes, and starts with @first of them. */
static bool copy_begin(struct copy *copy, uint64_t size, const void *start, size_t first)
{
	*copy = (struct copy){ memfd_create("pmutap-elf", MFD_CLOEXEC), MAP_FAILED, size };
	if (copy->fd >= 0 && size <= MAX_COPY && !ftruncate(copy->fd, size))
		copy->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy->fd, 0);
	if (copy->bytes == MAP_FAILED) {
		close(copy->fd);
		return false;
	}
	memcpy(copy->bytes, start, first);
	return true;
}

static Elf *copy_end(struct copy *copy, bool good)
{
	Elf *elf = good ? open_elf_at(copy->fd) : NULL;

	munmap(copy->bytes, copy->size);
	close(copy->fd);
	return elf;
}

Elf *elf_of_bytes(const void *bytes, size_t size)
{
	struct copy copy;

	return copy_begin(&copy, size, bytes, size) ? copy_end(&copy, true) : NULL;
}

Elf *elf_unpack_mini_debug(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *packed = elf_rawdata(elf_section(elf, ".gnu_debugdata", &header), NULL);
	uint64_t memory = MAX_XZ_MEMORY;
	size_t in = 0, out = 0;
	struct copy copy;

	if (!packed || !packed->d_buf || !copy_begin(&copy, packed->d_size * MAX_GROWTH, "", 0))
		return NULL;
	return copy_end(&copy, lzma_stream_buffer_decode(&memory, 0, NULL, packed->d_buf, &in, packed->d_size,
							 (uint8_t *)copy.bytes, &out, copy.size) == LZMA_OK);
}

/* The bytes of @elf, if its headers have the form that is written here. */
static const char *native_bytes(Elf *elf, size_t *size)
{
	const char *bytes = elf ? elf_rawfile(elf, size) : NULL;

	return bytes && *size >= sizeof(Elf64_Ehdr) && *size <= MAX_COPY && bytes[EI_CLASS] == ELFCLASS64 &&
	       bytes[EI_DATA] == ELFDATA2LSB ? bytes : NULL;
}

static bool is_zstd(Elf_Scn *section, GElf_Chdr *packed)
{
	return gelf_getchdr(section, packed) && packed->ch_type == ELFCOMPRESS_ZSTD &&
	       packed->ch_size <= MAX_COPY;
}

/* Its contents go to *@end of @copy, whose first @size bytes are the old file. */
static bool expand_section(struct copy *copy, size_t size, size_t *end, Elf_Scn *section,
			   const GElf_Chdr *packed)
{
	uint64_t place = ((Elf64_Ehdr *)copy->bytes)->e_shoff + elf_ndxscn(section) * sizeof(Elf64_Shdr);
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || data->d_size < sizeof(*packed) || !gelf_getshdr(section, &header) ||
	    place > size - sizeof(header) || *end + packed->ch_size > copy->size ||
	    ZSTD_decompress(copy->bytes + *end, packed->ch_size, (char *)data->d_buf + sizeof(*packed),
			    data->d_size - sizeof(*packed)) != packed->ch_size)
		return false;
	header.sh_flags &= ~SHF_COMPRESSED;
	header.sh_offset = *end;
	header.sh_size = packed->ch_size;
	memcpy(copy->bytes + place, &header, sizeof(header));
	*end += ALIGN(packed->ch_size, 8);
	return true;
}

Elf *elf_expand_zstd(Elf *elf)
{
	size_t size = 0, growth = 0, end;
	const char *bytes = native_bytes(elf, &size);
	Elf_Scn *section = NULL;
	struct copy copy;
	GElf_Chdr packed;
	bool good = true;

	while (bytes && (section = elf_nextscn(elf, section)))
		growth += is_zstd(section, &packed) ? ALIGN(packed.ch_size, 8) : 0;
	end = ALIGN(size, 8);
	if (!growth || growth > size * MAX_GROWTH || !copy_begin(&copy, end + growth, bytes, size))
		return NULL;
	while (good && (section = elf_nextscn(elf, section)))
		good = !is_zstd(section, &packed) || expand_section(&copy, size, &end, section, &packed);
	return copy_end(&copy, good);
}

/* The sections that are restored, and their names in that order. */
enum { NAMES = 1, TEXT, DYNAMIC, DYNSTR, DYNSYM, FRAME_INDEX, FRAMES, NR_SECTIONS };

static const char section_names[] = "\0.shstrtab\0.text\0.dynamic\0.dynstr\0.dynsym\0.eh_frame_hdr\0.eh_frame";

struct restoration {
	Elf *elf;
	struct cursor file;
	Elf64_Shdr sections[NR_SECTIONS];
};

/* From @address to the end of its segment. */
static struct cursor bytes_at(const struct restoration *r, uint64_t address)
{
	struct cursor in = r->file;
	GElf_Phdr segment;

	if (!address || !elf_segment_at(r->elf, address, &segment))
		return (struct cursor){ .overrun = true };
	cursor_take(&in, segment.p_offset + (address - segment.p_vaddr), 1);
	in.left = min(in.left, segment.p_filesz - (address - segment.p_vaddr));
	return in;
}

static void set_section(struct restoration *r, int which, uint32_t type, uint64_t address, uint64_t size)
{
	struct cursor in = bytes_at(r, address);

	if (!in.overrun)
		r->sections[which] = (Elf64_Shdr) {
			.sh_type = type, .sh_flags = SHF_ALLOC | (which == TEXT ? SHF_EXECINSTR : 0),
			.sh_addr = address, .sh_offset = in.at - r->file.at, .sh_size = min(size, in.left),
		};
}

static uint64_t dynamic_value(const struct restoration *r, int64_t tag)
{
	struct cursor in = bytes_at(r, r->sections[DYNAMIC].sh_addr);
	Elf64_Dyn entry;

	do {
		cursor_copy(&in, &entry, sizeof(entry));
	} while (entry.d_tag != DT_NULL && entry.d_tag != tag);
	return entry.d_tag == tag ? entry.d_un.d_val : 0;
}

/* Only a hash table tells.  In GNU's, the last symbol ends the chain of the highest bucket. */
static uint64_t count_symbols(const struct restoration *r)
{
	struct cursor in = bytes_at(r, dynamic_value(r, DT_GNU_HASH));
	uint32_t nr_buckets = cursor_u32(&in), first = cursor_u32(&in), words = cursor_u32(&in), last = 0;

	if (in.overrun) {
		in = bytes_at(r, dynamic_value(r, DT_HASH));
		return cursor_u64(&in) >> 32;
	}
	cursor_u32(&in);
	cursor_take(&in, words, sizeof(uint64_t));
	for (; nr_buckets && !in.overrun; nr_buckets--)
		last = max(last, cursor_u32(&in));
	if (last < first)
		return first;
	cursor_take(&in, last - first, sizeof(uint32_t));
	while (!(cursor_u32(&in) & 1) && !in.overrun)
		last++;
	return last + 1ULL;
}

static void find_sections(struct restoration *r)
{
	struct cursor in;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(r->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && !r->sections[TEXT].sh_type)
			set_section(r, TEXT, SHT_PROGBITS, segment.p_vaddr ?: 1, segment.p_filesz);
		else if (segment.p_type == PT_DYNAMIC)
			set_section(r, DYNAMIC, SHT_DYNAMIC, segment.p_vaddr, segment.p_filesz);
		else if (segment.p_type == PT_GNU_EH_FRAME)
			set_section(r, FRAME_INDEX, SHT_PROGBITS, segment.p_vaddr, segment.p_filesz);
	}
	set_section(r, DYNSTR, SHT_STRTAB, dynamic_value(r, DT_STRTAB), dynamic_value(r, DT_STRSZ));
	set_section(r, DYNSYM, SHT_DYNSYM, dynamic_value(r, DT_SYMTAB), count_symbols(r) * sizeof(Elf64_Sym));
	r->sections[DYNSYM].sh_link = DYNSTR;

	/* After four bytes of encodings, the index says how far it is to the entries. */
	in = bytes_at(r, r->sections[FRAME_INDEX].sh_addr);
	cursor_u32(&in);
	if (!in.overrun)
		set_section(r, FRAMES, SHT_PROGBITS,
			    r->sections[FRAME_INDEX].sh_addr + 4 + (int32_t)cursor_u32(&in), UINT64_MAX);
}

/* They still have the numbers of the old sections. */
static void renumber_symbols(const struct restoration *r, char *file)
{
	const Elf64_Shdr *table = &r->sections[DYNSYM], *text = &r->sections[TEXT];
	Elf64_Sym symbol;

	for (size_t at = 0; at + sizeof(symbol) <= table->sh_size; at += sizeof(symbol)) {
		memcpy(&symbol, file + table->sh_offset + at, sizeof(symbol));
		if (symbol.st_shndx)
			symbol.st_shndx = symbol.st_value - text->sh_addr < text->sh_size ? TEXT : SHN_ABS;
		memcpy(file + table->sh_offset + at, &symbol, sizeof(symbol));
	}
}

Elf *elf_restore_sections(Elf *elf)
{
	struct restoration r = { elf };
	size_t size = 0, headers, names, name = 0;
	Elf64_Ehdr *header;
	struct copy copy;

	r.file.at = native_bytes(elf, &size);
	r.file.left = size;
	headers = ALIGN(size, 8);
	names = headers + sizeof(r.sections);
	if (!r.file.at || elf_nextscn(elf, NULL) ||
	    !copy_begin(&copy, names + sizeof(section_names), r.file.at, size))
		return NULL;

	find_sections(&r);
	renumber_symbols(&r, copy.bytes);
	r.sections[NAMES] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB, .sh_offset = names, .sh_size = sizeof(section_names),
	};
	for (int i = 0; i < NR_SECTIONS; name += strlen(section_names + name) + 1, i++)
		r.sections[i].sh_name = r.sections[i].sh_type ? name : 0;
	memcpy(copy.bytes + headers, r.sections, sizeof(r.sections));
	memcpy(copy.bytes + names, section_names, sizeof(section_names));
	header = (Elf64_Ehdr *)copy.bytes;
	header->e_shoff = headers;
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shnum = NR_SECTIONS;
	header->e_shstrndx = NAMES;
	return copy_end(&copy, true);
}
