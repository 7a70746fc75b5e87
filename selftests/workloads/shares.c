// SPDX-License-Identifier: GPL-2.0-only
/* shares [MS]: three functions split MS of CPU time 60/30/10. */
#include "spin.h"

static NAMED void sixty(double ms)
{
	spin_for(ms * 0.6);
}

static NAMED void thirty(double ms)
{
	spin_for(ms * 0.3);
}

static NAMED void ten(double ms)
{
	spin_for(ms * 0.1);
}

NAMED int main(int argc, char **argv)
{
	double ms = argument(argc, argv, 1, 100);

	sixty(ms);
	thirty(ms);
	ten(ms);
	return 0;
}
