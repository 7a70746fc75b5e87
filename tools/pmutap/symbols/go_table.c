// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>

#include "perfdata/leb128.h"
#include "symbols/go_table.h"
#include "util/macros.h"

#define GO_1_18		0xfffffff0
#define GO_1_20		0xfffffff1

/* The runtime's struct moduledata begins with the table's address, and has the text's here. */
#define MODULE_TEXT	(22 * sizeof(uint64_t))

/* Each function has an offset from the text, and that of its details. */
#define INDEX_ENTRY	(2 * sizeof(uint32_t))

static struct cursor at_offset(const struct go_table *table, uint64_t part, uint64_t offset)
{
	struct cursor in = table->all;

	cursor_take(&in, part, 1);
	cursor_take(&in, offset, 1);
	return in;
}

/* NULL unless the string ends within the table, and within reason. */
static const char *string_at(const struct go_table *table, uint64_t part, uint64_t offset)
{
	struct cursor in = at_offset(table, part, offset);

	return cursor_string(&in, min(in.left, 65536UL));
}

static bool is_header(const struct go_header *header)
{
	return (header->magic == GO_1_18 || header->magic == GO_1_20) && !header->padding[0] &&
	       !header->padding[1] && header->quantum && header->word == sizeof(uint64_t);
}

/* A linker for C puts it among the other data of a position-independent program. */
static bool find_table(struct go_table *table, Elf *elf, uint64_t *address)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section(elf, ".gopclntab", &header) ?:
			   elf_section(elf, ".data.rel.ro.gopclntab", &header);
	Elf_Data *data;

	if (!section && elf_has_section(elf, ".go.buildinfo"))
		section = elf_section(elf, ".data.rel.ro", &header);
	data = elf_rawdata(section, NULL);
	for (size_t at = 0; data && data->d_buf && at + sizeof(table->header) <= data->d_size; at += 8) {
		memcpy(&table->header, (const char *)data->d_buf + at, sizeof(table->header));
		if (is_header(&table->header)) {
			table->all = (struct cursor){ (const char *)data->d_buf + at, data->d_size - at };
			*address = header.sh_addr + at;
			return true;
		}
	}
	return false;
}

/* The header leaves it to a relocation in a position-independent file, and lacks it since 1.26. */
static uint64_t find_text(Elf *elf, uint64_t table)
{
	static const char * const homes[] = { ".go.module", ".noptrdata" };
	uint64_t text = elf_pointer_at(elf, table + offsetof(struct go_header, text)), module;

	for (size_t i = 0; !text && i < ARRAY_SIZE(homes); i++) {
		module = elf_find_pointer(elf, homes[i], table);
		text = module ? elf_pointer_at(elf, module + MODULE_TEXT) : 0;
	}
	return text;
}

bool go_table_open(struct go_table *table, Elf *elf)
{
	struct go_header *header = &table->header;
	uint64_t address;

	if (find_table(table, elf, &address) &&
	    header->nr_functions < at_offset(table, header->functions, 0).left / INDEX_ENTRY) {
		header->text = find_text(elf, address);
		if (header->text)
			return true;
	}
	*table = (struct go_table){};
	return false;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	struct cursor in = at_offset(table, table->header.functions, index * INDEX_ENTRY);

	return table->header.text + cursor_u32(&in);
}

bool go_function_at(const struct go_table *table, uint64_t index, struct go_function *function)
{
	const struct go_header *header = &table->header;
	struct cursor in;
	struct {
		uint32_t entry, name, arguments, defer_return;
		uint32_t frame_sizes, files, lines, nr_sequences, unit;
	} stored;

	if (index >= header->nr_functions)
		return false;
	in = at_offset(table, header->functions, index * INDEX_ENTRY + sizeof(uint32_t));
	in = at_offset(table, header->functions, cursor_u32(&in));
	cursor_copy(&in, &stored, sizeof(stored));
	*function = (struct go_function){
		start_of(table, index), start_of(table, index + 1),
		string_at(table, header->names, stored.name),
		stored.frame_sizes, stored.files, stored.lines, stored.unit,
	};
	if (header->magic == GO_1_20)
		function->first_line = cursor_u32(&in);
	cursor_number(&in, 1);		/* its kind */
	function->flags = cursor_number(&in, 1);
	return !in.overrun && function->name && function->start < function->end;
}

struct go_sequence go_sequence_of(const struct go_table *table, const struct go_function *function,
				  uint32_t which)
{
	return (struct go_sequence){
		function->start, function->start, -1, at_offset(table, table->header.sequences, which),
		which ? function->end : function->start, table->header.quantum,
	};
}

/* Pairs of a change, in zigzag form, and the instructions for which the new value holds. */
bool go_sequence_next(struct go_sequence *sequence)
{
	uint32_t change = cursor_leb128(&sequence->in, false);
	uint64_t length = cursor_leb128(&sequence->in, false) * sequence->quantum;

	if (sequence->end >= sequence->limit || !length || sequence->in.overrun)
		return false;
	sequence->value = (uint32_t)sequence->value + (change & 1 ? ~(change >> 1) : change >> 1);
	sequence->start = sequence->end;
	sequence->end += min(length, sequence->limit - sequence->start);
	return true;
}

static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t which, uint64_t address)
{
	struct go_sequence sequence = go_sequence_of(table, function, which);

	while (go_sequence_next(&sequence))
		if (address >= sequence.start && address < sequence.end)
			return sequence.value;
	return -1;
}

const char *go_source_at(const struct go_table *table, uint64_t address, unsigned int *line,
			 unsigned int *first_line)
{
	uint64_t low = 0, high = table->header.nr_functions;
	struct go_function function;
	int32_t file, number;
	struct cursor in;

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(start_of(table, middle) <= address ? &low : &high) = middle;
	}
	if (!go_function_at(table, low, &function))
		return NULL;
	file = value_at(table, &function, function.files, address);
	number = value_at(table, &function, function.lines, address);
	if (file < 0 || number < 0)
		return NULL;
	*line = number;
	*first_line = function.first_line;
	in = at_offset(table, table->header.units, ((uint64_t)function.unit + file) * sizeof(uint32_t));
	return string_at(table, table->header.files, cursor_u32(&in));
}
