// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "record/summary.h"
#include "record/writer.h"
#include "util/message.h"
#include "util/text.h"

static const char * const outcome_names[PMUTAP_MAX_OUTCOMES] = {
	[PMUTAP_LOST_FULL]		= "lost (ring full)",
	[PMUTAP_LOST_PAUSED]		= "lost (ring being dumped)",
	[PMUTAP_LOST_NO_RING]		= "lost (no ring)",
	[PMUTAP_FILTERED_MODE]		= "filtered (user or kernel mode)",
	[PMUTAP_FILTERED_IDLE]		= "filtered (idle)",
	[PMUTAP_FILTERED_GUEST]		= "filtered (in a guest)",
	[PMUTAP_FILTERED_TASK]		= "filtered (another task)",
	[PMUTAP_FILTERED_BPF]		= "filtered (BPF)",
	[PMUTAP_FILTERED_SHORT]		= "filtered (short wait)",
	[PMUTAP_SKIPPED_BUSY]		= "skipped (CPU busy)",
	[PMUTAP_SKIPPED_IDLE]		= "skipped (CPU asleep)",
	[PMUTAP_SKIPPED_LATE]		= "skipped (late)",
	[PMUTAP_SKIPPED_THROTTLED]	= "skipped (over budget)",
	[PMUTAP_SKIPPED_BPF]		= "skipped (BPF could not run)",
};

static bool status_shown;

/* This is all that the recorder does for each sample, so it looks only at headers. */
void tally_span(struct tally *tally, const struct iovec span[2], size_t written)
{
	size_t size = span[0].iov_len + span[1].iov_len;
	const struct perf_event_header *record;
	struct tally sum = *tally;

	for (size_t at = 0; at < size; at += record->size ?: size) {
		record = span_at(span, at);
		if (record->type == PERF_RECORD_SAMPLE) {
			sum.kept += at < written;
			sum.unwritten += at >= written;
			sum.in_kernel += (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
					 PERF_RECORD_MISC_KERNEL;
		} else if (record->type == PERF_RECORD_LOST) {
			sum.lost += *(__u64 *)span_at(span, at + offsetof(struct perfdata_lost, lost));
		} else if (record->type == PERF_RECORD_THROTTLE) {
			sum.throttles++;
		}
	}
	*tally = sum;
}

void status_show(const struct tally *tally, uint64_t elapsed, bool paused)
{
	unsigned int seconds = elapsed / NSEC_PER_SEC;
	struct winsize window;
	char line[160];

	/* Not from the background, and never so wide that it wraps. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp() || ioctl(STDERR_FILENO, TIOCGWINSZ, &window))
		return;
	snprintf(line, sizeof(line), "pmutap: %s %u:%02u, %s samples, %s lost, %s",
		 paused ? "paused" : "recording", seconds / 60, seconds % 60,
		 format_count(tally->kept).text, format_count(tally->lost).text,
		 format_size(tally->bytes).text);
	fprintf(stderr, "\r%.*s\033[K\r", window.ws_col - 1, line);
	status_shown = true;
}

void status_clear(void)
{
	if (status_shown)
		fputs("\033[K", stderr);
	status_shown = false;
}

/* The module's statistics, or as much of them as the kernel's perf lets us work out. */
static struct pmutap_stats get_stats(const struct sampler *sampler, const struct tally *tally)
{
	struct pmutap_stats stats = { .size = sizeof(stats) };
	uint64_t aggregated = tally->aggregated.samples + tally->aggregated.no_room +
			      tally->aggregated.collided;

	if (!pmutap_session_stats(sampler->samples, PMUTAP_ALL_EVENTS, &stats)) {
		/* The program that counts a sample also drops it. */
		stats.outcomes[PMUTAP_FILTERED_BPF] -= aggregated;
		return stats;
	}
	stats.outcomes[PMUTAP_DELIVERED] = tally->kept + tally->unwritten;
	stats.outcomes[PMUTAP_LOST_FULL] = session_lost(sampler->samples);
	stats.triggers = stats.outcomes[PMUTAP_DELIVERED] + stats.outcomes[PMUTAP_LOST_FULL];
	stats.triggers += aggregated;
	stats.throttles = tally->throttles;
	return stats;
}

void summary_warn(const struct sampler *sampler, const struct tally *tally)
{
	struct pmutap_stats stats = get_stats(sampler, tally);
	uint64_t full = stats.outcomes[PMUTAP_LOST_FULL];
	uint64_t sideband = session_lost(sampler->sideband);

	if (full)
		pr_warning("%s samples (%.1f%%) were lost because a ring of %s was full\n%s",
			   format_count(full).text, 100.0 * full / stats.triggers,
			   format_size(sampler->ring_bytes).text,
			   "make the rings larger with -m, or sample less often with -F");
	if (tally->aggregated.no_room)
		pr_warning("%s samples (%.1f%%) were lost because the map of stacks was full\n%s",
			   format_count(tally->aggregated.no_room).text,
			   100.0 * tally->aggregated.no_room / stats.triggers,
			   "make it larger with --aggregate=N, or empty it with --switch-output=TIME");
	if (stats.throttles)
		pr_warning("sampling was throttled %s times; lower -F, or raise %s",
			   format_count(stats.throttles).text,
			   backend_is_module(&sampler->backend) ? "--budget" :
			   "kernel.perf_event_max_sample_rate");
	if (sideband)
		pr_warning("%s records of processes and mappings were lost, so some names may be too",
			   format_count(sideband).text);
	if (stats.inherit_failures)
		pr_warning("%s new tasks went unobserved, for want of memory",
			   format_count(stats.inherit_failures).text);
	if (stats.cut_depth || stats.cut_fault)
		pr_note("call chains marked as cut: %s too deep, %s at an unreadable frame",
			format_count(stats.cut_depth).text, format_count(stats.cut_fault).text);
	if (!stats.triggers)
		pr_warning("no samples: the target hardly ran while it was observed; try a higher -F");
}

static void add_part(struct bytes *line, uint64_t count, const char *what)
{
	char part[80];

	if (count)
		bytes_add(line, part, snprintf(part, sizeof(part), ", %s %s",
					       format_count(count).text, what));
}

void summary_print(const struct sampler *sampler, const struct tally *tally, bool overwrite,
		   const char *where)
{
	struct pmutap_stats stats = get_stats(sampler, tally);
	uint64_t delivered = stats.outcomes[PMUTAP_DELIVERED];
	struct bytes losses = {};
	char stacks[64] = "";

	add_part(&losses, tally->aggregated.no_room, "lost (map full)");
	add_part(&losses, tally->aggregated.collided, "lost (stack collision)");
	for (int i = PMUTAP_DELIVERED + 1; i < PMUTAP_MAX_OUTCOMES; i++)
		add_part(&losses, stats.outcomes[i], outcome_names[i] ?: "lost (other)");
	add_part(&losses, tally->unwritten, "lost (write failed)");
	if (overwrite)
		add_part(&losses, delivered - tally->kept - tally->unwritten, "overwritten");
	bytes_add(&losses, "", 1);
	if (sieve_aggregates(sampler->sieve))
		snprintf(stacks, sizeof(stacks), "%s stacks, ",
			 format_count(tally->aggregated.stacks).text);

	/* The kernel's perf does not count the samples that were overwritten. */
	pr_note("%s%s samples taken, %s kept%s; %s%s in %s",
		overwrite && !backend_is_module(&sampler->backend) ? "at least " : "",
		format_count(stats.triggers).text,
		format_count(tally->kept + tally->aggregated.samples).text, losses.data,
		stacks, format_size(tally->bytes).text, where);
	free(losses.data);
}
