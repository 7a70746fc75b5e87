// SPDX-License-Identifier: GPL-2.0-only
/*
 * Does on request what no module may, to show that the test bed notices.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#define LEAKED_OBJECTS 16

static char *how = "";
module_param(how, charp, 0444);
MODULE_PARM_DESC(how, "warn, pin or leak");

/* Several objects, since a stale pointer on a stack can hide one. */
static void leak(void)
{
	int i;

	for (i = 0; i < LEAKED_OBJECTS; i++) {
		void *object = kzalloc(200, GFP_KERNEL);

		barrier_data(object);
	}
}

static int __init misbehave_init(void)
{
	if (!strcmp(how, "warn"))
		WARN(1, "misbehave: warning on request\n");
	else if (!strcmp(how, "pin"))
		__module_get(THIS_MODULE);
	else if (!strcmp(how, "leak"))
		leak();
	else
		return -EINVAL;
	return 0;
}
module_init(misbehave_init);

static void __exit misbehave_exit(void)
{
}
module_exit(misbehave_exit);

MODULE_DESCRIPTION("pmutap selftests: faults that the test bed must notice");
MODULE_LICENSE("GPL");
