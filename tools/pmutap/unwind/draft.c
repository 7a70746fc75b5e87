// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "unwind/draft.h"
#include "util/alloc.h"

#define ARM64_LR	30

/* Every draft starts with these rules. */
enum { CHOICE_NO_RULE, CHOICE_UNKNOWN };

static __u16 choice_of(struct draft *draft, const struct pmutap_rule *rule)
{
	void *entry = draft->rules.count < PMUTAP_MAX_RULES ?
		      dict_get(&draft->rules, rule, sizeof(*rule), NULL) :
		      dict_find(&draft->rules, rule, sizeof(*rule));

	return entry ? dict_index(entry) : CHOICE_UNKNOWN;
}

const struct pmutap_rule *draft_rule(const struct draft *draft, const struct span *span)
{
	return dict_key(&draft->rules, draft->rules.values[span->choice]);
}

struct cursor draft_bytes(const struct draft *draft, uint64_t offset, uint64_t size)
{
	if (offset > draft->file_size || size > draft->file_size - offset)
		return (struct cursor){ draft->file, 0, true };
	return (struct cursor){ draft->file + offset, size };
}

bool draft_init(struct draft *draft, Elf *elf)
{
	GElf_Phdr segment;
	GElf_Ehdr header;

	*draft = (struct draft){ .elf = elf };
	choice_of(draft, pmutap_no_rule());
	choice_of(draft, &(struct pmutap_rule){ .kind = PMUTAP_RULE_UNKNOWN });
	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_machine != (PMUTAP_ON_ARM64 ? EM_AARCH64 : EM_X86_64))
		return false;

	draft->file = elf_rawfile(elf, &draft->file_size);
	draft->entry = header.e_entry;
	draft->is_program = header.e_type == ET_EXEC;
	for (int i = 0; draft->file && gelf_getphdr(elf, i, &segment); i++) {
		draft->is_program |= segment.p_type == PT_INTERP;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    draft->nr_code < MAX_CODE_SEGMENTS &&
		    draft_bytes(draft, segment.p_offset, segment.p_filesz).left)
			draft->code[draft->nr_code++] = segment;
	}
	return draft->nr_code;
}

uint64_t draft_offset_of(const struct draft *draft, uint64_t address)
{
	for (const GElf_Phdr *code = draft->code; code < draft->code + draft->nr_code; code++)
		if (address - code->p_vaddr < code->p_filesz)
			return address - code->p_vaddr + code->p_offset;
	return UINT64_MAX;
}

void draft_add_at(struct draft *draft, enum layer layer, uint64_t start, uint64_t end,
		  const struct pmutap_rule *rule)
{
	struct span_list *list = &draft->layers[layer];

	if (start < end && end < UINT32_MAX)
		*ARRAY_PUSH(list->spans, list->count, list->capacity) =
			(struct span){ start, end, choice_of(draft, rule) };
}

void draft_add(struct draft *draft, enum layer layer, uint64_t start, uint64_t end,
	       const struct pmutap_rule *rule)
{
	uint64_t offset = draft_offset_of(draft, start);

	if (start < end)
		draft_add_at(draft, layer, offset, offset + (end - start), rule);
}

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

const struct span_list *draft_layer(struct draft *draft, enum layer layer)
{
	struct span_list *list = &draft->layers[layer];
	size_t sorted = 1;

	while (sorted < list->count && list->spans[sorted - 1].start <= list->spans[sorted].start)
		sorted++;
	if (sorted < list->count)
		qsort(list->spans, list->count, sizeof(*list->spans), by_start);
	for (size_t i = 1; i < list->count; i++)
		list->spans[i - 1].end = min(list->spans[i - 1].end, list->spans[i].start);
	return list;
}

/* The choice at @offset; *@until is lowered to where that may next change.  Uses up the spans. */
static __u16 choice_at(struct span_list layers[NR_LAYERS], __u32 offset, __u32 *until)
{
	__u16 choice = CHOICE_NO_RULE;

	for (struct span_list *rest = layers; rest < layers + NR_LAYERS; rest++) {
		for (; rest->count && rest->spans->end <= offset; rest->count--)
			rest->spans++;
		if (!rest->count)
			continue;
		if (rest->spans->start <= offset)
			choice = rest->spans->choice;
		*until = min(*until, rest->spans->start <= offset ? rest->spans->end :
								    rest->spans->start);
	}
	return choice;
}

void draft_finish(struct draft *draft, struct bytes *out)
{
	struct bytes offsets = {}, choices = {}, rules = {};
	struct span_list layers[NR_LAYERS];
	int last = -1;
	void *entry;

	for (int layer = 0; layer < NR_LAYERS; layer++)
		layers[layer] = *draft_layer(draft, layer);
	for (__u32 offset = 0, until = UINT32_MAX; offset < UINT32_MAX;
	     offset = until, until = UINT32_MAX) {
		__u16 choice = choice_at(layers, offset, &until);

		if (choice == last)
			continue;
		bytes_add_u32(&offsets, offset);
		bytes_add(&choices, &choice, sizeof(choice));
		last = choice;
	}
	dict_for_each(&draft->rules, entry)
		bytes_add(&rules, dict_key(&draft->rules, entry), sizeof(struct pmutap_rule));
	table_pack(&(struct pmutap_rows){ choices.size / sizeof(__u16), draft->rules.count,
					  (void *)offsets.data, (void *)choices.data,
					  (void *)rules.data }, out);

	free(offsets.data);
	free(choices.data);
	free(rules.data);
	for (int layer = 0; layer < NR_LAYERS; layer++)
		free(draft->layers[layer].spans);
	dict_clear(&draft->rules);
}

struct pmutap_rule frameless_rule(int32_t depth)
{
	struct pmutap_rule rule = {
		.kind = PMUTAP_RULE_CFA, .cfa_register = PMUTAP_REG_SP, .cfa_offset = depth,
	};

	if (PMUTAP_ON_ARM64) {
		rule.flags = PMUTAP_RULE_RA_HELD;
		rule.other_register = ARM64_LR;
	} else {
		rule.cfa_offset += sizeof(__u64);
		rule.ra_offset = -(int)sizeof(__u64);
	}
	return rule;
}

struct pmutap_rule with_frame_record(struct pmutap_rule rule, int32_t offset)
{
	rule.flags = PMUTAP_RULE_FP_SAVED;
	rule.other_register = 0;
	rule.fp_offset = offset;
	rule.ra_offset = offset + sizeof(__u64);
	return rule;
}
