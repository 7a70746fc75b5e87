// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/poller.h"
#include "live/feed.h"
#include "output/export.h"
#include "process/proc.h"
#include "process/signals.h"
#include "serve/protocol.h"
#include "serve/worker.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* A sample with a copied stack needs its process's files, so it should not wait long. */
#define DRAIN_INTERVAL	NSEC_PER_SEC
#define CODE_WAIT	(200 * NSEC_PER_MSEC)
/* A successor also finds the programs that have been replaced on disk meanwhile. */
#define LIFETIME	(3600 * NSEC_PER_SEC)

/* A profile in the making. */
struct window {
	uint64_t job;
	struct time_span span;		/* by the clock of the samples */
	uint64_t date, deadline;
	struct worker_totals at_start;
	struct dict entries;
};

struct worker {
	struct worker_settings *settings;
	int socket;
	struct feed feed;
	struct sample_consumer consumer;
	struct window *windows;
	size_t count, capacity;
	uint64_t end_of_life, next_report;
	uint64_t needed_memory;		/* what it had after its first profile, or else at its start */
	bool has_answered, done;
};

static void add_to_windows(void *context, const struct resolved_sample *sample)
{
	struct worker *worker = context;

	for (struct window *window = worker->windows; window < worker->windows + worker->count; window++) {
		struct resolved_sample part = *sample;

		if (window_keeps(window->span, &part))
			profile_sum(worker->feed.profile, &window->entries, &part);
	}
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

/* As of the last feed_count_gaps(). */
static struct worker_totals get_totals(const struct worker *worker)
{
	const struct perfdata_gap_counts *gaps = worker->feed.gap_stats.totals;
	struct worker_totals totals = { .lost_sideband = gaps->lost_sideband };

	memcpy(totals.outcomes, gaps->outcomes, sizeof(totals.outcomes));
	totals.outcomes[PMUTAP_DELIVERED] = worker->feed.samples;
	return totals;
}

static void report(struct worker *worker, uint64_t job, int fd)
{
	const struct sideband *sideband = &worker->feed.sideband;
	pid_t processes[] = { getpid(), sideband->binaries.copier.pid, sideband->collector.pid };
	uint64_t memory = proc_memory(getpid(), "RssAnon");
	struct worker_report report = { job, get_totals(worker) };
	struct rusage jobs;

	getrusage(RUSAGE_CHILDREN, &jobs);
	report.totals.cpu_time = nanoseconds(jobs.ru_utime) + nanoseconds(jobs.ru_stime);
	for (size_t i = 0; i < ARRAY_SIZE(processes); i++) {
		report.totals.cpu_time += processes[i] > 0 ? proc_cpu_time(processes[i]) : 0;
		report.resident += proc_memory(processes[i], "VmRSS");
	}
	/* A successor would need as much for the symbols, so that alone is no reason to start one. */
	if (!worker->needed_memory || (job && !worker->has_answered))
		worker->needed_memory = memory;
	worker->has_answered |= job;
	report.worn = memory > worker->needed_memory + worker->settings->max_growth || now_ns() >= worker->end_of_life;
	packet_send(worker->socket, &report, sizeof(report), fd);
	worker->next_report = deadline_in(REPORT_INTERVAL);
}

static int open_window(struct worker *worker, const struct order_to_worker *order)
{
	struct feed *feed = &worker->feed;
	uint64_t start;

	if (feed_count_gaps(feed) || (worker->settings->on_demand && session_switch(feed->sampler.samples, true)))
		return EXIT_FAILURE;
	feed->discards = false;
	start = feed_now(feed);
	*ARRAY_PUSH(worker->windows, worker->count, worker->capacity) = (struct window){
		order->job, { start, start + order->duration }, clock_ns(CLOCK_REALTIME), deadline_in(order->duration),
		get_totals(worker), DICT_OF(struct entry),
	};
	return 0;
}

static int drop_window(struct worker *worker, struct window *window)
{
	struct feed *feed = &worker->feed;

	dict_clear(&window->entries);
	*window = worker->windows[--worker->count];
	if (worker->count)
		return 0;
	feed->discards = true;
	profile_clear_samples(feed->profile);
	malloc_trim(0);
	return worker->settings->on_demand ? session_switch(feed->sampler.samples, false) : 0;
}

static const char *title_of(const struct worker *worker, const struct window *window)
{
	const struct worker_totals now = get_totals(worker), *then = &window->at_start;
	const char *name = worker->feed.event->name;
	uint64_t missed = 0;

	for (int outcome = PMUTAP_DELIVERED + 1; outcome < PMUTAP_NR_OUTCOMES; outcome++)
		if (outcome < PMUTAP_FILTERED_MODE || (outcome > PMUTAP_FILTERED_SHORT && outcome != PMUTAP_SKIPPED_IDLE))
			missed += now.outcomes[outcome] - then->outcomes[outcome];
	if (!missed && now.lost_sideband == then->lost_sideband)
		return name;
	return intern_printf("%s [gaps: %s samples lost or skipped, %s records of processes lost]", name,
			     format_count(missed).text, format_count(now.lost_sideband - then->lost_sideband).text);
}

static void answer(struct worker *worker, const struct window *window)
{
	int fd = memfd_create("pmutap-profile", MFD_CLOEXEC);
	struct export export = {
		fdopen(fd, "w"), worker->feed.profile, worker->feed.event, .title = title_of(worker, window),
		.entries = &window->entries, .date = window->date,
		.duration = min(window->span.last, feed_now(&worker->feed)) - window->span.first,
	};
	bool good = export.out && !export_pprof(&export) && !fflush(export.out) && !ferror(export.out);

	if (!good)
		pr_warning("cannot keep a profile in memory: %s", strerror(errno));
	malloc_trim(0);
	report(worker, window->job, good ? fd : -1);
	if (export.out)
		fclose(export.out);
}

/* Stopping the wall clock makes it report the waits that are still going on. */
static int catch_up(struct worker *worker)
{
	struct feed *feed = &worker->feed;

	if (worker->settings->on_demand &&
	    (session_switch(feed->sampler.samples, false) ||
	     (worker->count > 1 && session_switch(feed->sampler.samples, true))))
		return EXIT_FAILURE;
	feed_sync_code(feed, deadline_in(CODE_WAIT));
	if (feed_count_gaps(feed))
		return EXIT_FAILURE;
	feed_flush(feed);
	return 0;
}

static int close_windows(struct worker *worker, uint64_t now)
{
	bool caught_up = false;

	for (size_t i = worker->count; i--;) {
		if (worker->windows[i].deadline > now)
			continue;
		if (!caught_up && catch_up(worker))
			return EXIT_FAILURE;
		caught_up = true;
		answer(worker, &worker->windows[i]);
		if (drop_window(worker, &worker->windows[i]))
			return EXIT_FAILURE;
	}
	return 0;
}

static int take_orders(struct worker *worker)
{
	struct order_to_worker order;
	int got, unused, status = 0;

	while (!status && (got = packet_receive(worker->socket, &order, sizeof(order), &unused)) > 0) {
		for (size_t i = worker->count; i--;)
			if (worker->windows[i].job == order.job)
				status = drop_window(worker, &worker->windows[i]);
		if (order.duration)
			status = open_window(worker, &order);
	}
	worker->done |= got < 0;
	return status;
}

static int step(struct worker *worker, struct poller *poller, uint64_t *next_drain)
{
	uint64_t deadline = min(*next_drain, worker->next_report);
	struct feed *feed = &worker->feed;
	unsigned int woken;
	int status = 0;

	for (size_t i = 0; i < worker->count; i++)
		deadline = min(deadline, worker->windows[i].deadline);
	woken = poller_wait(poller, deadline);
	if (now_ns() >= worker->next_report) {
		status = feed_count_gaps(feed);
		report(worker, 0, -1);
	} else if (woken & WOKEN_BY_SAMPLES || now_ns() >= *next_drain) {
		status = feed_drain(feed);
		*next_drain = deadline_in(DRAIN_INTERVAL);
	} else if (woken & WOKEN_BY_SIDEBAND) {
		status = feed_read_sideband(feed);
	}
	while (woken & WOKEN_BY_SIGNAL && signals_next())
		;
	worker->done = woken & WOKEN_BY_EXIT;
	status = status ?: close_windows(worker, worker->done ? NEVER : now_ns());
	return status ?: woken & WOKEN_BY_INPUT ? take_orders(worker) : 0;
}

int worker_run(struct worker_settings *settings, int socket)
{
	struct profile_options options = { settings->symbols, .sums_nothing = true };
	struct worker worker = { settings, socket, .consumer = { add_to_windows, &worker } };
	struct poller poller = { &worker.feed.sampler, &settings->target, socket };
	uint64_t next_drain = 0;
	int status;

	status = target_find_user(&settings->target) ?:
		 feed_open(&worker.feed, &settings->sampling, &settings->target, &options);
	if (status)
		return status;
	stream_add_consumer(&worker.feed.profile->stream, &worker.consumer);
	worker.feed.discards = true;
	worker.end_of_life = deadline_in(LIFETIME);
	if (!settings->on_demand)
		status = session_switch(worker.feed.sampler.samples, true);
	while (!status && !worker.done)
		status = step(&worker, &poller, &next_drain);
	feed_close(&worker.feed);
	return status;
}
