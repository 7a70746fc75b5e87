/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A whole program, NAME [MS]: main > outer > caller spends half of MS in a leaf
 * that needs no frame, and half in a function that has one.
 */
#include "spin.h"

static NAMED void frameless(void)
{
	spin_briefly();
}

static NAMED void framed(double ms)
{
	spin_for(ms);
}

static NAMED void caller(double ms)
{
	double end = cpu_ms() + ms / 2;

	while (cpu_ms() < end)
		frameless();
	framed(ms / 2);
}

static NAMED void outer(double ms)
{
	caller(ms);
}

NAMED int main(int argc, char **argv)
{
	outer(argument(argc, argv, 1, 20));
	return 0;
}
