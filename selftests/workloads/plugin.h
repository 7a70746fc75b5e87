/* SPDX-License-Identifier: GPL-2.0-only */
/* A library for "awkward reload".  Two of these have their code at the same offsets, but unlike frames. */
#include "spin.h"

NAMED void PLUGIN(void (*work)(void))
{
	char frame[FRAME];

	work();
	asm volatile("" : : "r" (frame) : "memory");
}
