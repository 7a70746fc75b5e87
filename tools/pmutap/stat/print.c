// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>

#include "stat/print.h"
#include "util/text.h"

#define CACHE_MISS	((__u64)PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/* One event, ready for any of the layouts. */
struct line {
	const struct counters *slice;
	const struct counter *counter;
	char value[32];
	const char *unit;
	double running;			/* percent of the time */
	double metric;
	const char *metric_unit;	/* empty if there is none */
};

static const struct {
	__u64 event, base;
	double scale;
	const char *unit;
} ratios[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, "insn per cycle" },
	{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "% of branches" },
	{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100, "% of cache accesses" },
	{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles" },
	{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles" },
};

/* The count of @config, of the same type and in the same modes as @like, or zero. */
static double sibling(const struct counters *counters, const struct perf_event_attr *like,
		      __u64 config)
{
	for (size_t i = 0; i < counters->count; i++) {
		const struct perf_event_attr *attr = &counters->items[i].spec->attr;

		if (attr->type == like->type && attr->config == config &&
		    attr->exclude_user == like->exclude_user &&
		    attr->exclude_kernel == like->exclude_kernel)
			return counters->items[i].value.mean;
	}
	return 0;
}

static double cpu_time(const struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++)
		if (spec_is_clock(counters->items[i].spec))
			return counters->items[i].value.mean;
	return 0;
}

static bool set_ratio(struct line *line, double base, double scale, const char *unit)
{
	if (base > 0) {
		line->metric = scale * line->counter->value.mean / base;
		line->metric_unit = unit;
	}
	return base > 0;
}

static void set_rate(struct line *line, double nanoseconds)
{
	static const char * const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };

	if (!set_ratio(line, nanoseconds, NSEC_PER_SEC, units[0]))
		return;
	for (size_t i = 1; i < ARRAY_SIZE(units) && line->metric >= 1000; i++) {
		line->metric /= 1000;
		line->metric_unit = units[i];
	}
}

static void set_metric(struct line *line, const struct counters *counters)
{
	const struct event_spec *spec = line->counter->spec;
	const struct perf_event_attr *attr = &spec->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE;

	if (spec_is_clock(spec) && set_ratio(line, counters->elapsed.mean, 1, "CPUs utilized"))
		return;
	if (generic && attr->config == PERF_COUNT_HW_CPU_CYCLES &&
	    set_ratio(line, cpu_time(counters), 1, "GHz"))
		return;
	for (size_t i = 0; generic && i < ARRAY_SIZE(ratios); i++)
		if (attr->config == ratios[i].event &&
		    set_ratio(line, sibling(counters, attr, ratios[i].base), ratios[i].scale,
			      ratios[i].unit))
			return;
	if (attr->type == PERF_TYPE_HW_CACHE && attr->config & CACHE_MISS &&
	    set_ratio(line, sibling(counters, attr, attr->config & ~CACHE_MISS), 100,
		      "% of accesses"))
		return;
	set_rate(line, cpu_time(counters));
}

/* As in perf, duration_time has run for as long as it has measured. */
static uint64_t mean_running(const struct counter *counter)
{
	if (counter->spec->is_duration)
		return counter->value.mean;
	return counter->running / (counter->value.runs ?: 1);
}

static struct line make_line(const struct counters *counters, const struct counter *counter,
			     bool for_people)
{
	struct line line = { counters, counter, .unit = "", .metric_unit = "", .running = 100 };
	double value = counter->spec->is_duration ? mean_running(counter) : counter->value.mean;

	if (counter->enabled)
		line.running = 100.0 * counter->running / counter->enabled;
	if (!counter->value.runs) {
		strcpy(line.value, event_unavailable(counter->event) ? "<not supported>" : "<not counted>");
		return line;
	}
	if (spec_is_clock(counter->spec)) {
		snprintf(line.value, sizeof(line.value), "%.2f", value / NSEC_PER_MSEC);
		line.unit = "msec";
	} else if (for_people) {
		strcpy(line.value, format_count(value + 0.5).text);
	} else {
		snprintf(line.value, sizeof(line.value), "%.0f", value);
	}
	if (counter->spec->is_duration)
		line.unit = "ns";
	else
		set_metric(&line, counters);
	return line;
}

static void print_row(const struct line *line, const struct stat_style *style, double seconds)
{
	const struct counter *counter = line->counter;
	char row[1024];
	size_t length;
	FILE *text = fmemopen(row, sizeof(row), "w");

	if (style->intervals)
		fprintf(text, "%10.3f ", seconds);
	if (line->slice->cpu >= 0)
		fprintf(text, "CPU%-4d ", line->slice->cpu);
	if (line->slice->thread)
		fprintf(text, "%24s ", line->slice->thread);
	fprintf(text, "%18s %-4s %-24.100s", line->value, line->unit, counter->spec->name);
	if (line->slice->target.cgroup)
		fprintf(text, " %-16.500s", line->slice->target.cgroup);
	if (*line->metric_unit)
		fprintf(text, " # %8.3f %-20s", line->metric, line->metric_unit);
	else
		fprintf(text, "%32s", "");
	if (style->repeats && counter->value.runs)
		fprintf(text, " +- %5.2f%%", series_error(&counter->value));
	/* Not if it would read 100.0%, as it does after a CPU was unplugged. */
	if (line->running < 99.95)
		fprintf(text, " (scaled from %.1f%%)", line->running);
	fclose(text);

	for (length = strlen(row); row[length - 1] == ' ';)
		row[--length] = '\0';
	text_put(style->out, row);
	fputc('\n', style->out);
}

static void print_quoted(const struct stat_style *style, const char *text)
{
	const char *quote = strstr(text, style->separator) || strchr(text, '"') ? "\"" : "";
	char safe[1024];

	fputs(quote, style->out);
	for (text = text_escape(safe, sizeof(safe), text); *text; text++)
		fprintf(style->out, *text == '"' ? "\"%c" : "%c", *text);
	fputs(quote, style->out);
}

static void print_csv_text(const struct stat_style *style, const char *text)
{
	fputs(style->separator, style->out);
	print_quoted(style, text);
}

static void print_csv(const struct line *line, const struct stat_style *style, double seconds)
{
	const struct counter *counter = line->counter;
	const char *comma = style->separator;

	if (style->intervals)
		fprintf(style->out, "%.9f%s", seconds, comma);
	if (line->slice->cpu >= 0)
		fprintf(style->out, "CPU%d%s", line->slice->cpu, comma);
	if (line->slice->thread) {
		print_quoted(style, line->slice->thread);
		fputs(comma, style->out);
	}
	fputs(line->value, style->out);
	print_csv_text(style, line->unit);
	print_csv_text(style, counter->spec->name);
	if (line->slice->target.cgroup)
		print_csv_text(style, line->slice->target.cgroup);
	if (style->repeats)
		fprintf(style->out, "%s%.2f%%", comma, series_error(&counter->value));
	fprintf(style->out, "%s%" PRIu64 "%s%.2f%s", comma, mean_running(counter), comma,
		line->running, comma);
	if (*line->metric_unit)
		fprintf(style->out, "%.3f", line->metric);
	print_csv_text(style, line->metric_unit);
	fputc('\n', style->out);
}

static void print_json(const struct line *line, const struct stat_style *style, double seconds)
{
	const struct counter *counter = line->counter;
	FILE *out = style->out;

	fputc('{', out);
	if (style->intervals)
		fprintf(out, "\"interval\": %.9f, ", seconds);
	if (line->slice->cpu >= 0)
		fprintf(out, "\"cpu\": \"%d\", ", line->slice->cpu);
	if (line->slice->thread) {
		fputs("\"thread\": ", out);
		text_put_json(out, line->slice->thread);
		fputs(", ", out);
	}
	fprintf(out, "\"counter-value\": \"%s\", \"unit\": \"%s\", \"event\": ",
		line->value, line->unit);
	text_put_json(out, counter->spec->name);
	if (line->slice->target.cgroup) {
		fputs(", \"cgroup\": ", out);
		text_put_json(out, line->slice->target.cgroup);
	}
	if (style->repeats)
		fprintf(out, ", \"variance\": %.2f", series_error(&counter->value));
	fprintf(out, ", \"event-runtime\": %" PRIu64 ", \"pcnt-running\": %.2f",
		mean_running(counter), line->running);
	if (*line->metric_unit)
		fprintf(out, ", \"metric-value\": %f, \"metric-unit\": \"%s\"",
			line->metric, line->metric_unit);
	fputs("}\n", out);
}

static void print_elapsed(const struct series *elapsed, const struct stat_style *style)
{
	fprintf(style->out, "\n%18.6f seconds elapsed", elapsed->mean / NSEC_PER_SEC);
	if (style->repeats)
		fprintf(style->out, " +- %.2f%%, the mean of %zu runs", series_error(elapsed),
			elapsed->runs);
	fputc('\n', style->out);
}

/* The @count slices at @first have the same events.  As in perf, each event's lines come together. */
static void print_events(const struct counters *first, size_t count, const struct stat_style *style,
			 double seconds)
{
	bool table = !style->json && !style->separator;

	for (size_t i = 0; i < first->count; i++) {
		size_t shown = first->items[i].spec->is_duration ? 1 : count;

		for (const struct counters *slice = first; slice < first + shown; slice++) {
			struct line line = make_line(slice, &slice->items[i], table);

			if (!style->hides_zeroes || line.counter->value.mean)
				(table ? print_row : style->json ? print_json : print_csv)(&line, style, seconds);
		}
	}
}

void counters_print(const struct slices *slices, const struct stat_style *style, double seconds)
{
	bool table = !style->json && !style->separator;

	if (table && !style->intervals)
		fputc('\n', style->out);
	for (size_t i = 0; i < slices->count; i += slices->per_cgroup)
		print_events(&slices->all[i], slices->per_cgroup, style, seconds);
	if (table && !style->intervals)
		print_elapsed(&slices->all->elapsed, style);
	fflush(style->out);
}
