// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output/gaps.h"
#include "perfdata/span.h"
#include "record/summary.h"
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

static void tally_throttle(struct tally *tally, const struct iovec span[2], size_t at)
{
	struct perfdata_throttle record;

	for (size_t done = 0; done < sizeof(record); done += sizeof(__u64))
		memcpy((char *)&record + done, span_at(span, at + done), sizeof(__u64));
	tally->throttles += record.header.type == PERF_RECORD_THROTTLE;
	gap_log_throttle(&tally->throttled, (void *)(uintptr_t)record.id, &record);
}

/* This is done for each sample, so it looks only at headers. */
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
		} else if (record->type == PERF_RECORD_THROTTLE ||
			   record->type == PERF_RECORD_UNTHROTTLE) {
			tally_throttle(&sum, span, at);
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
	stats.outcomes[PMUTAP_LOST_FULL] = sampler->backend.counts_losses ?
					   session_lost(sampler->samples) : tally->lost;
	stats.triggers = stats.outcomes[PMUTAP_DELIVERED] + stats.outcomes[PMUTAP_LOST_FULL];
	stats.triggers += aggregated;
	return stats;
}

static void warn_of_gaps(const struct gap_stats *gap_stats, struct tally *tally)
{
	const struct sampler *sampler = gap_stats->sampler;

	for (size_t i = 0; i < sampler->nr_events; i++) {
		const struct sampled_event *event = &sampler->events[i];
		struct gaps gaps = { true, gap_stats->totals[i], gap_stats->settings };

		/* We do not tell the events' samples apart. */
		if (sampler->nr_events == 1)
			gaps.samples = tally->kept + tally->unwritten + tally->aggregated.samples;
		if (!i && !sampler->backend.counts_losses)
			gaps.lost_records = tally->lost;
		for (size_t j = 0; tally->throttles && j < event->nr_ids; j++)
			gaps_add(&gaps, gaps_of(&tally->throttled, (void *)(uintptr_t)event->ids[j]));
		gaps_warn(event->name, &event->attr, &gaps, 0);
	}
	gaps_warn_common("", &(struct gaps){ true, gap_stats->totals[0], gap_stats->settings });
}

static const char *cure_for_no_samples(const struct sampler *sampler)
{
	const struct perf_event_attr *attr = &sampler->events->attr;
	const struct pmutap_info *limits = &sampler->backend.limits;
	bool clock = attr_is_clock(attr);

	if (attr->freq && attr->sample_freq < limits->max_freq && clock)
		return ", or with a higher -F";
	if (!attr->freq && attr->sample_period > (clock ? limits->min_timer_period : 1))
		return ", or with a smaller -c";
	return "";
}

static void add_part(struct bytes *line, uint64_t count, const char *what)
{
	char part[80];

	if (count)
		bytes_add(line, part, snprintf(part, sizeof(part), ", %s %s",
					       format_count(count).text, what));
}

static void tell_of_cuts(const struct sampler *sampler, const struct pmutap_stats *stats)
{
	const struct finished_counts none = {};
	const uint64_t *later = (sampler->finisher ? finisher_counts(sampler->finisher) : &none)->by_cut;
	struct bytes line = {};

	add_part(&line, stats->cut_depth + later[PMUTAP_CUT_DEPTH], "too deep");
	add_part(&line, stats->cut_fault + later[PMUTAP_CUT_FAULT], "at an unreadable frame");
	add_part(&line, stats->cut_table - stats->stacks_copied + later[PMUTAP_CUT_TABLE],
		 "for want of a table");
	add_part(&line, stats->cut_lost + later[PMUTAP_CUT_LOST], "in code that cannot be unwound");
	add_part(&line, stats->cut_reach, "out of reach");
	add_part(&line, later[PMUTAP_CUT_REACH], "beyond the copy");
	if (line.size)
		pr_note("call chains marked as cut:%.*s", (int)line.size - 1, line.data + 1);
	free(line.data);
	if (sampler->tables && sampler->tables->server)
		server_warn(sampler->tables->server,
			    sampler->finisher ? "some stacks were copied, which costs more" :
						"some stacks were walked by frame pointers");
}

void summary_warn(const struct gap_stats *gap_stats, struct tally *tally, bool always_paused)
{
	struct pmutap_stats stats = get_stats(gap_stats->sampler, tally);

	warn_of_gaps(gap_stats, tally);
	tell_of_cuts(gap_stats->sampler, &stats);
	if (stats.wakers_missed)
		pr_warning("%s of %s wakers are missing, for the budget or for want of room; lower -F, or raise --budget or -m",
			   format_count(stats.wakers_missed).text,
			   format_count(stats.wakers + stats.wakers_missed).text);
	if (always_paused)
		pr_warning("no samples: the recording was paused throughout; SIGUSR1 starts it, and so does the end of --delay");
	else if (!stats.triggers && gap_stats->sampler->light)
		pr_warning("no samples: no thread ran or woke, and --light sees no others; record without it");
	else if (!stats.triggers)
		pr_warning("no samples: the target hardly ran while it was observed, or the event never happened; record for longer%s",
			   cure_for_no_samples(gap_stats->sampler));
}

/* Periods that never ended are in no count, so the closing line would look whole without this. */
static const char *time_off_counter(const struct gap_stats *gap_stats)
{
	double worst = 0;

	for (size_t i = 0; i < gap_stats->sampler->nr_events; i++)
		worst = max(worst, gaps_off_counter(&gap_stats->totals[i]));
	return worst ? intern_printf("multiplexed out for %.0f%% of the time; ", worst) : "";
}

/* The kernel's perf does not count overwritten samples, nor an old one its last losses. */
static bool is_lower_bound(const struct backend *backend, const struct tally *tally, bool overwrite)
{
	return !backend_is_module(backend) && (overwrite || (!backend->counts_losses && tally->lost));
}

void summary_print(const struct gap_stats *gap_stats, const struct tally *tally, bool overwrite,
		   const char *where)
{
	const struct sampler *sampler = gap_stats->sampler;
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
	if (bpf_filter_aggregates(sampler->bpf))
		snprintf(stacks, sizeof(stacks), "%s stacks, ",
			 format_count(tally->aggregated.stacks).text);

	pr_note("%s%s samples taken, %s kept%s; %s%s%s in %s",
		is_lower_bound(&sampler->backend, tally, overwrite) ? "at least " : "",
		format_count(stats.triggers).text,
		format_count(tally->kept + tally->aggregated.samples).text, losses.data,
		time_off_counter(gap_stats), stacks, format_size(tally->bytes).text, where);
	free(losses.data);
}
