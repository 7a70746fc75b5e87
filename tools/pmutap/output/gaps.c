// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "output/gaps.h"
#include "output/units.h"
#include "util/message.h"

/* In percent.  Some late interrupts, and some skew between CPUs' times, are always there. */
#define NOTABLE		1.0
/* A file can name any number of events. */
#define MAX_EVENTS_TOLD	64

/* The other ways for a period to go without its sample.  What is filtered was not wanted. */
static const struct cause {
	enum pmutap_outcome outcome;
	const char *brief, *why;
} causes[] = {
	{ PMUTAP_LOST_PAUSED, "lost in dumps", "their ring was being dumped; dump less often" },
	{ PMUTAP_LOST_NO_RING, "without a ring", "their CPU had no ring" },
	{ PMUTAP_SKIPPED_BUSY, "CPU busy",
	  "they fell while events were being switched, so task switches seem cheaper than they are" },
	{ PMUTAP_SKIPPED_LATE, "late",
	  "their interrupts came late, as when a virtual CPU is not running or a CPU has interrupts off; a lower rate misses fewer" },
	{ PMUTAP_SKIPPED_BPF, "BPF busy", "the BPF program could not run while another one did" },
};

/* A flight recorder's file has fewer samples than were delivered, and an aggregated one more. */
static uint64_t delivered(const struct gaps *gaps)
{
	return max(gaps->samples, gaps->counts.outcomes[PMUTAP_DELIVERED]);
}

static uint64_t lost_in_ring(const struct gaps *gaps)
{
	return gaps->counts.outcomes[PMUTAP_LOST_FULL] + max(gaps->lost_records, gaps->lost_samples);
}

/* The periods that should have given a sample, or zero if that is not known. */
static uint64_t wanted(const struct gaps *gaps)
{
	const struct perfdata_gap_counts *counts = &gaps->counts;
	uint64_t sum = delivered(gaps) + lost_in_ring(gaps) +
		       counts->outcomes[PMUTAP_SKIPPED_THROTTLED];

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		sum += counts->outcomes[causes[i].outcome];
	return gaps->settings.flags & PERFDATA_GAPS_NO_TOTAL && !delivered(gaps) ? 0 : sum;
}

double gaps_off_counter(const struct perfdata_gap_counts *counts)
{
	double share = percent_of(counts->enabled - counts->running, counts->enabled);

	/* They are read at slightly different moments, so either can be the larger. */
	return counts->enabled > counts->running && share >= NOTABLE ? share : 0;
}

/* " (12.5%, about 1.20 s)", with as much of that as is known. */
static const char *extent(uint64_t count, const struct perf_event_attr *attr,
			  const struct gaps *gaps, uint64_t weight)
{
	uint64_t there = delivered(gaps);
	bool clock = attr_is_clock(attr);
	double share = percent_of(count, wanted(gaps)), missing = (double)weight * count / (there ?: 1);

	if (!wanted(gaps))
		return "";
	if (!clock || !weight || !there || !gaps->stated || missing >= (double)INT64_MAX)
		return intern_printf(" (%.1f%%)", share);
	return intern_printf(" (%.1f%%, about %s)", share, format_weight(missing, true).text);
}

static const char *slower(const struct perf_event_attr *attr)
{
	return attr->freq ? "a lower rate (-F)" : "a longer period (-c)";
}

static const char *larger_ring(const struct perfdata_gap_settings *settings)
{
	if (settings->flags & PERFDATA_GAPS_RING_AT_LIMIT)
		return "";
	if (settings->flags & PERFDATA_GAPS_RING_LOCKED)
		return "a higher `ulimit -l` and a larger ring (-m), or ";
	return "a larger ring (-m) or ";
}

static void warn_of_lost(const char *name, const struct perf_event_attr *attr,
			 const struct gaps *gaps, uint64_t weight)
{
	uint64_t own = gaps->counts.outcomes[PMUTAP_LOST_FULL], other = lost_in_ring(gaps) - own;

	if (own)
		pr_warning("%s samples of %s%s were lost because a ring of %s was full; record with %s%s",
			   format_count(own).text, name, extent(own, attr, gaps, weight),
			   format_size(gaps->settings.ring_bytes).text, larger_ring(&gaps->settings),
			   slower(attr));
	/* perf's rings hold the mappings too, and it does not say which records it lost. */
	if (other)
		pr_warning("%s records were lost%s from the rings of %s, so the shares may be off, and names too if mappings were among them; record with a larger ring (-m) or %s",
			   format_count(other).text, extent(other, attr, gaps, 0), name, slower(attr));
}

static void warn_of_throttling(const char *name, const struct perf_event_attr *attr,
			       const struct gaps *gaps, uint64_t weight)
{
	uint64_t skipped = gaps->counts.outcomes[PMUTAP_SKIPPED_THROTTLED];
	uint64_t times = max(gaps->throttles, gaps->counts.throttles);
	uint32_t budget = gaps->settings.budget;
	const char *how = "", *cure = ", or raise kernel.perf_event_max_sample_rate";

	if (skipped)
		how = intern_printf(", which skipped %s periods%s", format_count(skipped).text,
				    extent(skipped, attr, gaps, weight));
	else if (gaps->throttled_ns)
		how = intern_printf(", for up to %s in all", format_weight(gaps->throttled_ns, true).text);
	if (skipped && budget)
		cure = budget >= PMUTAP_BUDGET_MAX ? "" :
		       intern_printf(", or a --budget above %g%%", budget / 1e4);
	if (times || skipped)
		pr_warning("sampling was throttled %s time%s for %s%s; record with %s%s",
			   format_count(times).text, times == 1 ? "" : "s", name, how, slower(attr), cure);
}

void gaps_warn(const char *name, const struct perf_event_attr *attr, const struct gaps *gaps,
	       uint64_t weight)
{
	const struct perfdata_gap_counts *counts = &gaps->counts;

	warn_of_lost(name, attr, gaps, weight);
	warn_of_throttling(name, attr, gaps, weight);
	if (gaps_off_counter(counts))
		pr_warning("%s had no counter for %.1f%% of the time (%s of %s), which has no samples; %srecord fewer events at once, stop other users of the PMU, or record cpu-clock",
			   name, gaps_off_counter(counts),
			   format_weight(counts->enabled - counts->running, true).text,
			   format_weight(counts->enabled, true).text,
			   counts->throttles && !counts->outcomes[PMUTAP_SKIPPED_THROTTLED] ?
			   "the kernel stops a counter that it throttles, so cure that first; then " : "");
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		uint64_t count = counts->outcomes[causes[i].outcome];

		if (percent_of(count, wanted(gaps)) >= NOTABLE)
			pr_note("%s periods of %s%s have no sample: %s", format_count(count).text, name,
				extent(count, attr, gaps, weight), causes[i].why);
	}
	if (counts->inherit_failures)
		pr_warning("%s new tasks went unobserved by %s, for want of memory or over a user's limit of events; record with -a, which needs nothing for each task",
			   format_count(counts->inherit_failures).text, name);
}

static const char *larger_map(const struct perfdata_gap_settings *settings)
{
	return settings->flags & PERFDATA_GAPS_MAP_AT_LIMIT ? "" : "a larger --aggregate=N or ";
}

void gaps_warn_common(const char *prefix, const struct gaps *all)
{
	const struct perfdata_gap_counts *counts = &all->counts;
	const char *stale = "";

	if (all->samples)
		stale = intern_printf(" (%s, %.1f%%)", format_count(all->stale_samples).text,
				      percent_of(all->stale_samples, all->samples));
	if (counts->lost_sideband)
		pr_warning("%s%s records of processes and mappings were lost, so the samples taken meanwhile%s may have wrong names or none; keep the recorder from being held up, as with `nice -n -20`",
			   prefix, format_count(counts->lost_sideband).text, stale);
	if (counts->no_room)
		pr_warning("%s%s samples were lost because the map of stacks was full; record with %smore frequent files (--switch-output=TIME)",
			   prefix, format_count(counts->no_room).text, larger_map(&all->settings));
	if (counts->collided)
		pr_note("%s%s samples were lost because their stack's place in the map was taken",
			prefix, format_count(counts->collided).text);
}

/* The event that @gaps count for, or NULL if the file did not say. */
static const struct event *event_at(const struct gap_log *log, const struct gaps *gaps)
{
	const struct event *event = *(const struct event *const *)dict_key(&log->events, gaps);

	return event && event->whole ? event->whole : event;
}

static bool states_losses(const struct gaps *gaps)
{
	return gaps->stated && !(gaps->settings.flags & PERFDATA_GAPS_NO_LOSSES);
}

/* Whether perf's LOST_SAMPLES, which name the right event, cover its LOST, which may not. */
static bool lost_samples_suffice(const struct gap_log *log)
{
	uint64_t records = 0, samples = 0;
	const struct gaps *gaps;

	dict_for_each(&log->events, gaps) {
		records += states_losses(gaps) ? 0 : gaps->lost_records;
		samples += gaps->lost_samples;
	}
	return samples >= records;
}

/* Over the events that count for @whole, or over all. */
static struct gaps sum_gaps(const struct gap_log *log, const struct event *whole)
{
	bool by_samples = lost_samples_suffice(log);
	const struct gaps *gaps;
	struct gaps sum = {};

	dict_for_each(&log->events, gaps) {
		struct gaps part = *gaps;

		if (whole && event_at(log, gaps) != whole)
			continue;
		if (states_losses(gaps) || by_samples)
			part.lost_records = 0;
		if (states_losses(gaps) || !by_samples)
			part.lost_samples = 0;
		gaps_add(&sum, &part);
	}
	return sum;
}

void gaps_advise(const struct sample_stream *stream, const struct event *only, const char *label)
{
	struct gaps all = sum_gaps(&stream->gaps, NULL);
	const struct gaps *gaps;
	struct dict told = {};

	dict_for_each(&stream->gaps.events, gaps) {
		const struct event *event = event_at(&stream->gaps, gaps);
		struct gaps sum;
		bool first;

		/* perf's dummy event has no samples, but loses the mappings of all the others. */
		if (!event || (only && event != only && gaps->samples))
			continue;
		dict_get(&told, &event, sizeof(event), &first);
		if (!first || told.count > MAX_EVENTS_TOLD)
			continue;
		sum = sum_gaps(&stream->gaps, event);
		gaps_warn(label ? intern_printf("%s in %s", event->name, label) : event->name,
			  &event->attr, &sum, event->weight);
	}
	dict_clear(&told);
	gaps_warn_common(label ? intern_printf("%s: ", label) : "", &all);
}

static const char *add_share(const char *text, double share, const char *what)
{
	return intern_printf("%s, %.*f%% %s", text, share < 10, share, what);
}

const char *gaps_brief(const struct sample_stream *stream, const struct event *event)
{
	struct gaps gaps = sum_gaps(&stream->gaps, event), all = sum_gaps(&stream->gaps, NULL);
	const __u64 *outcomes = gaps.counts.outcomes;
	uint64_t total = wanted(&gaps);
	const char *text = "";

	if (lost_in_ring(&gaps))
		text = add_share(text, percent_of(lost_in_ring(&gaps), total), "lost");
	if (outcomes[PMUTAP_SKIPPED_THROTTLED])
		text = add_share(text, percent_of(outcomes[PMUTAP_SKIPPED_THROTTLED], total),
				 "throttled");
	else if (gaps.throttles)
		text = intern_printf("%s, up to %s throttled", text,
				     format_weight(gaps.throttled_ns, true).text);
	if (gaps_off_counter(&gaps.counts))
		text = add_share(text, gaps_off_counter(&gaps.counts), "multiplexed out");
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (percent_of(outcomes[causes[i].outcome], total) >= NOTABLE)
			text = add_share(text, percent_of(outcomes[causes[i].outcome], total),
					 causes[i].brief);
	if (gaps.counts.inherit_failures)
		text = intern_printf("%s, %s tasks unobserved", text,
				     format_count(gaps.counts.inherit_failures).text);
	if (all.counts.no_room + all.counts.collided)
		text = intern_printf("%s, %s samples not in the map", text,
				     format_count(all.counts.no_room + all.counts.collided).text);
	if (all.counts.lost_sideband)
		text = add_share(text, percent_of(gaps.stale_samples, gaps.samples),
				 "with doubtful names");
	return *text ? intern_printf(" [gaps: %s]", text + strlen(", ")) : "";
}

uint64_t gaps_lost(const struct sample_stream *stream)
{
	struct gaps all = sum_gaps(&stream->gaps, NULL);

	return lost_in_ring(&all);
}
