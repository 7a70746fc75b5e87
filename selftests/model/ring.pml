/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring of src/ring/ring.h, whose letters name the barriers.  Record n holds
 * the number n, and the reader must get each number whole and in order.
 */
#include "memory.pml"

#define SLOTS	2
#define RECORDS	5

byte slot[SLOTS];
byte head, tail;

active proctype writer()
{
	byte written, seen_tail;

	do
	:: written < RECORDS ->
		if
		/* A store that ran ahead of the test for room shows even if there was none. */
		:: !A_ACQUIRE_TAIL -> slot[written % SLOTS] = written + 1
		:: true
		fi;
		seen_tail = tail;
		if
		:: written - seen_tail < SLOTS ->
			ORDERED(B_RELEASE_HEAD, slot[written % SLOTS] = written + 1, head = written + 1);
			written++
		:: else
		fi
	:: else -> break
	od
}

active proctype reader()
{
	byte done, seen_head, value;
	bool early;

	do
	:: done < RECORDS ->
		if
		/* A load that ran ahead of the test for data is used if the test passes. */
		:: !C_ACQUIRE_HEAD -> early = true; value = slot[done % SLOTS]
		:: true -> early = false
		fi;
		seen_head = head;
		if
		:: seen_head > done ->
			ORDERED(D_RELEASE_TAIL, value = (early -> value : slot[done % SLOTS]),
				tail = done + 1);
			assert(value == done + 1);
			done++
		:: else
		fi
	:: else -> break
	od
}
