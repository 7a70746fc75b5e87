// SPDX-License-Identifier: GPL-2.0-only
/* `pmutap list`: the events that this machine has, found by opening each. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/help.h"
#include "commands/option.h"
#include "events/pfm.h"
#include "events/pmu.h"
#include "events/probe.h"
#include "events/tracepoints.h"
#include "util/text.h"

enum {
	OPT_ALL = 256,
	OPT_BACKEND,
};

struct listing {
	struct backend backend;
	const char *word;
	bool all;
	const char *heading;	/* until it has been printed */
	size_t shown;
};

static const char help[] =
	"Examples:\n"
	"  pmutap list               every event that can be opened here\n"
	"  pmutap list --all cache   those about caches, and why some cannot\n"
	"  pmutap list sched:        tracepoints, which are shown only for a word\n"
	"\n"
	"Usage: pmutap list [OPTION...] [WORD]\n"
	"\n"
	"      --all               show the events that this machine lacks too\n"
	BACKEND_HELP;

static void begin_line(struct listing *listing)
{
	if (listing->heading)
		printf("%s%s:\n", listing->shown ? "\n" : "", listing->heading);
	listing->heading = NULL;
	listing->shown++;
}

/*
 * What is only busy or forbidden is still something that the machine has.  The
 * kernel's x86 driver answers EINVAL for cache events that make no sense there.
 */
static bool is_lacking(int err)
{
	return err == -EINVAL || (event_unavailable(err) && err != -EBUSY);
}

static void show(struct listing *listing, const struct event_spec *spec)
{
	const char *about = spec->about ?: "";
	char *why;
	int err;

	if (!strcasestr(spec->name, listing->word) && !strcasestr(about, listing->word))
		return;
	exit_if_failed(probe_event(&listing->backend, spec, &err, &why));
	if (listing->all || !is_lacking(err)) {
		begin_line(listing);
		printf("  %-*s%s", err || *about ? 29 : 0, spec->name,
		       err ? " unavailable: " : *about ? " " : "");
		text_put(stdout, err == -ENOENT ? "not on this machine" : why ?: about);
		putchar('\n');
	}
	free(why);
}

static void show_type(struct listing *listing, const struct spec_list *known, __u32 type,
		      const char *heading)
{
	listing->heading = heading;
	for (size_t i = 0; i < known->count; i++)
		if (known->specs[i].attr.type == type)
			show(listing, &known->specs[i]);
}

static void show_vendor_event(const char *name, const char *about, void *listing)
{
	struct event_spec spec = { .name = (char *)name, .about = about };

	if (pfm_find(name, &spec.attr))
		show(listing, &spec);
}

/* Closing one takes the kernel tens of milliseconds, so these are not tried. */
static void show_tracepoint(const char *name, void *context)
{
	struct listing *listing = context;

	if (!strcasestr(name, listing->word))
		return;
	begin_line(listing);
	fputs("  ", stdout);
	text_put(stdout, name);
	putchar('\n');
}

static void show_tracepoints(struct listing *listing)
{
	const char *problem = tracefs_problem();

	if (backend_is_module(&listing->backend) && !backend_can_share(&listing->backend))
		problem = "the loaded module takes none; " OLD_MODULE_CURE;
	listing->heading = "Tracepoints";
	if (!problem && *listing->word)
		tracepoints_for_each("*:*", show_tracepoint, listing);
	fflush(stdout);
	if (problem)
		pr_note("tracepoints are not shown: %s", problem);
	else if (!*listing->word)
		pr_note("for tracepoints, give a word; `pmutap list :` shows them all");
}

static void show_everything(struct listing *listing)
{
	struct spec_list known = {};
	bool named;
	char *why;
	int err;

	exit_if_failed(probe_named(&listing->backend, "cycles", &err, &why));
	spec_list_add_known(&known);
	show_type(listing, &known, PERF_TYPE_HARDWARE, "Hardware events");
	show_type(listing, &known, PERF_TYPE_SOFTWARE, "Clocks and software events");
	show_type(listing, &known, PERF_TYPE_HW_CACHE, "Cache events");
	spec_list_free(&known);

	exit_if_failed(pmu_add_events(&known));
	listing->heading = "The PMU's events, as the kernel names them";
	for (size_t i = 0; i < known.count; i++)
		show(listing, &known.specs[i]);
	spec_list_free(&known);

	listing->heading = "This CPU's own events, from libpfm4";
	named = (!err || listing->all) && pfm_for_each(show_vendor_event, listing);
	show_tracepoints(listing);
	if (err == -EBUSY)
		pr_note("hardware events cannot be had just now: %s", why);
	else if (err)
		pr_note("there are no hardware events: %s", why);
	else if (!pfm_available())
		pr_note("for this CPU's own events by name: sudo apt install libpfm4");
	else if (!named)
		pr_note("libpfm4 does not know this CPU; give its other events by number, as in r11");
	free(why);
}

static int list_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, OPT_ALL },
		{ "backend", required_argument, NULL, OPT_BACKEND },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	enum backend_choice choice = BACKEND_AUTO;
	struct listing listing = {};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == OPT_ALL)
			listing.all = true;
		else if (option == OPT_BACKEND)
			choice = option_backend(optarg);
		else
			help_or_refuse(option, argv[0], help);
	}
	if (argc - optind > 1)
		die_usage("`pmutap list` looks for one word, not %d", argc - optind);
	listing.word = argv[optind] ?: "";

	exit_if_failed(backend_open(&listing.backend, choice, "wall-clock and nmi-clock"));
	show_everything(&listing);
	if (!listing.shown)
		die("no event here matches '%s'; --all also looks at those that it lacks",
		    listing.word);
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(list, "show the events that this machine has", list_main);
