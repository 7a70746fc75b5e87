// SPDX-License-Identifier: GPL-2.0-only
/* deep [DEPTH [MS]]: spin for MS under DEPTH frames of descend(). */
#include "spin.h"

static NAMED void descend(int depth, double ms)
{
	if (depth > 1)
		descend(depth - 1, ms);
	else
		spin_for(ms);
}

NAMED int main(int argc, char **argv)
{
	descend(argument(argc, argv, 1, 200), argument(argc, argv, 2, 20));
	return 0;
}
