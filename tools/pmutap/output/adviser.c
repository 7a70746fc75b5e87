// SPDX-License-Identifier: GPL-2.0-only
#include "output/adviser.h"
#include "util/message.h"

void adviser_warn(struct adviser *adviser, double percent, const char *what, const char *cause)
{
	const char *key = intern(cause), *share = "under 1", *label = adviser->profile->label;
	const struct event **first = dict_get(&adviser->said, &key, sizeof(key), NULL);

	*first = *first ?: adviser->event;
	if (*first != adviser->event)
		return;
	if (percent >= 1)
		share = intern_printf("%.0f", percent);
	if (adviser->names_event)
		label = intern_printf("%s%s%s", label ?: "", label ? ", " : "", adviser->event->name);
	pr_warning("%s%s%s%% of %s: %s", label ?: "", label ? ": " : "", share, what, cause);
}

const char *adviser_self(const struct adviser *adviser)
{
	return event_is_clock(adviser->event) ? "self time" : "Self";
}
