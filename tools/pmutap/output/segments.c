// SPDX-License-Identifier: GPL-2.0-only
/*
 * Processes map a file at different addresses, but its samples are summed by their offsets
 * in the file.  So each part of a file gets the address of the first mapping in which a
 * sample hit it.  The main program is moved to the address where it is linked, because the
 * pprof of Go 1.19 applies no relocation when it disassembles.
 */
#include <stdlib.h>

#include "output/segments.h"
#include "util/alloc.h"

static void add(struct segments *segments, struct range_map *map, struct segment segment,
		uint64_t first, uint64_t end)
{
	/* The bias stands for the segment's index. */
	range_map_insert(map, &(struct mapping){ first, end, segments->count });
	*ARRAY_PUSH(segments->all, segments->count, segments->capacity) = segment;
}

static void add_file(struct segments *segments, struct range_map *map,
		     const struct location *location, bool as_linked)
{
	const struct mapping *mapping = &location->mapping;
	uint64_t offset = mapping->start + mapping->bias, size = mapping->end - mapping->start;
	uint64_t linked = location->address, start = mapping->start;

	if (range_map_find(map, location->address))
		return;
	if (as_linked && dso_image(location->dso, &linked))
		start = linked - (location->address - offset);
	add(segments, map, (struct segment){ location->dso, start, start + size, offset }, offset,
	    offset + size);
}

/* The addresses of all but files are the real ones already, so one segment spans them. */
static void add_memory(struct segments *segments, struct range_map *map,
		       const struct location *location)
{
	uint64_t start = location->mapping.end ? location->mapping.start : location->address;
	uint64_t end = location->mapping.end ?: location->address + 1;
	struct segment *segment;

	if (!range_map_find(map, 0))
		add(segments, map, (struct segment){ location->dso, start, end }, 0, UINT64_MAX);
	segment = &segments->all[range_map_find(map, 0)->bias];
	segment->start = min(segment->start, start);
	segment->end = max(segment->end, end);
}

static void add_location(struct segments *segments, const struct location *location, bool as_linked)
{
	struct dso *dso = location->dso;
	struct range_map *map = dict_get(&segments->by_dso, &dso, sizeof(dso), NULL);

	if (dso->kind == DSO_FILE)
		add_file(segments, map, location, as_linked);
	else if (dso->kind != DSO_LABEL && dso->kind != DSO_UNMAPPED && dso->kind != DSO_SCRIPT)
		add_memory(segments, map, location);
}

void segments_build(struct segments *segments, struct stack_table *stacks, struct dso *program)
{
	const struct location *location;

	*segments = (struct segments){ .by_dso = DICT_OF(struct range_map) };
	dict_for_each(&stacks->locations, location)
		if (location->dso == program)
			add_location(segments, location, true);
	dict_for_each(&stacks->locations, location)
		if (location->dso != program)
			add_location(segments, location, false);
}

void segments_free(struct segments *segments)
{
	struct range_map *map;

	dict_for_each(&segments->by_dso, map)
		range_map_clear(map);
	dict_clear(&segments->by_dso);
	free(segments->all);
}

const struct segment *segments_find(const struct segments *segments,
				    const struct location *location, uint64_t *address)
{
	const struct range_map *map = dict_find(&segments->by_dso, &location->dso,
						sizeof(location->dso));
	const struct mapping *found = range_map_find(map, location->address);
	const struct segment *segment = found ? &segments->all[found->bias] : NULL;

	*address = location->address;
	if (segment && location->dso->kind == DSO_FILE)
		*address += segment->start - segment->offset;
	return segment;
}
