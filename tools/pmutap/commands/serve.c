// SPDX-License-Identifier: GPL-2.0-only
/* pmutap serve: keep the machine sampled, and answer pprof's requests over HTTP. */
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/help.h"
#include "commands/perf_options.h"
#include "commands/sampling_options.h"
#include "commands/target_options.h"
#include "process/signals.h"
#include "serve/http.h"
#include "serve/token.h"

#define DEFAULT_GROWTH		(16 << 20)
#define RING_BYTES		(512 << 10)
#define FALLBACK_HZ		100
#define MAX_HZ			1000
/* The end of each profile has a scan of its own, so those in between need not be many. */
#define WALL_IDLE_PERIOD	(10 * NSEC_PER_SEC)
#define LOST_WITHOUT_MODULE	"the wall-clock profile, Python's frames, the CPU budget, cheaper samples"

struct request {
	struct worker_settings settings;
	const char *listen, *token_file;
	struct listener listener;
};

enum {
	OPT_LISTEN = OPT_SAMPLING_END,
	OPT_TOKEN_FILE,
	OPT_LINES,
	OPT_MAX_GROWTH,
};

static const struct option own_options[] = {
	{ "listen", required_argument, NULL, OPT_LISTEN },
	{ "token-file", required_argument, NULL, OPT_TOKEN_FILE },
	{ "lines", no_argument, NULL, OPT_LINES },
	{ "max-growth", required_argument, NULL, OPT_MAX_GROWTH },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "call-graph", required_argument, NULL, OPT_CALL_GRAPH },
	{ "budget", required_argument, NULL, OPT_BUDGET },
	{ "all-user", no_argument, NULL, OPT_ALL_USER },
	{ "counters", required_argument, NULL, OPT_COUNTERS },
	{ "backend", required_argument, NULL, OPT_BACKEND },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  sudo pmutap serve\n"
	"  go tool pprof \"http://:$TOKEN@localhost:" DEFAULT_PORT "/debug/pprof/profile?seconds=10\"\n"
	"  curl -u \":$TOKEN\" -o wall.pb.gz localhost:" DEFAULT_PORT "/debug/pprof/wall?seconds=10\n"
	"  curl localhost:" DEFAULT_PORT "/metrics\n"
	"\n"
	"Usage: pmutap serve [OPTION...]\n"
	"\n"
	"      --listen [HOST:]PORT  127.0.0.1:" DEFAULT_PORT " by default; :PORT for every address\n"
	"      --token-file FILE   the secret that clients need (~/.pmutap-token); made if missing\n"
	"      --lines             add source lines and inlined functions, which costs memory\n"
	"      --max-growth SIZE   replace a sampling process that has grown by this much (16M)\n"
	"\n"
	"What to observe, if not the whole machine:\n"
	TARGET_HELP
	"\n"
	"How to sample:\n"
	"  -e, --event EVENT       for the CPU's profile; cpu-clock, without the idle task\n"
	"  -F, --freq HZ           samples a second (100; at most 1000)\n"
	"      --budget PERCENT    of each CPU that sampling may take (1)\n"
	"      --call-graph HOW    by table[,DEPTH] or fp[,DEPTH]\n"
	"      --all-user          only user space\n"
	"  -m, --mmap-pages SIZE   of each CPU's ring: pages, or bytes as in 4M\n"
	COUNTERS_HELP
	BACKEND_HELP;

static void take_option(struct request *request, int option, const char *arg)
{
	struct worker_settings *settings = &request->settings;

	if (option == OPT_LISTEN) {
		request->listen = arg;
	} else if (option == OPT_TOKEN_FILE) {
		request->token_file = arg;
	} else if (option == OPT_LINES) {
		settings->symbols.lines = true;
		settings->symbols.inlines = true;
	} else if (option == OPT_MAX_GROWTH) {
		settings->max_growth = option_size("--max-growth", arg);
	} else if (!target_option(&settings->target, option, arg) && !sampling_option(&settings->sampling, option, arg)) {
		help_or_refuse(option, "pmutap serve", help);
	}
}

/* The module bounds the rate of sampling in the background, but the kernel's perf would not. */
static uint64_t bounded_rate(uint64_t frequency)
{
	if (frequency > MAX_HZ && frequency != FASTEST)
		pr_warning("the rate is lowered to %d Hz, the highest for serve; for more, use `pmutap record`", MAX_HZ);
	return frequency > MAX_HZ ? MAX_HZ : frequency;
}

static void parse_options(struct request *request, int argc, char **argv)
{
	struct option *options = join_options(own_options, target_options, NULL);
	struct sampling *sampling = &request->settings.sampling;
	int option;

	while ((option = next_option(argc, argv, "+" TARGET_SHORT_OPTIONS "e:F:m:h", options)) != -1)
		take_option(request, option, optarg);
	free(options);
	if (argv[optind])
		die_usage("serve runs no command; start it and give -p, or use `pmutap record`");
	if (sampling->events.count > 1 || sampling_uses_clock(sampling, PMUTAP_CLOCK_WALL))
		die_usage("-e names one event, for the CPU's profile; the wall clock's is at /debug/pprof/wall anyway");
	if (!request->token_file && !getenv("HOME"))
		die_usage("there is no $HOME to keep the token in; give --token-file");
	request->token_file = request->token_file ?: intern_printf("%s/.pmutap-token", getenv("HOME"));
	target_finish(&request->settings.target, argv + optind);
	sampling_check(sampling);
	sampling->frequency = bounded_rate(sampling->frequency);
	if (sampling->events.count)
		sampling->events.specs->frequency = bounded_rate(sampling->events.specs->frequency);
}

/* Done here, so that a fall-back is said once and not by every worker. */
static void choose_backend(struct sampling *sampling)
{
	struct backend backend;
	bool on_module;

	exit_if_failed(backend_open(&backend, sampling->backend, LOST_WITHOUT_MODULE));
	on_module = backend_is_module(&backend);
	sampling->backend = on_module ? BACKEND_MODULE : BACKEND_PERF;
	sampling->background = on_module;
	sampling->cgroups = !on_module || backend.limits.features & PMUTAP_FEATURE_CGROUP_RECORDS;
	if (!sampling->cgroups)
		pr_note("the module cannot name cgroups on this kernel, so samples have no labels of cgroup, container or unit");
	if (on_module)
		close(backend.device);
	else
		sampling->frequency = sampling->frequency ?: FALLBACK_HZ;
}

static void plan_workers(struct pool *pool, const struct worker_settings *common)
{
	struct worker_settings *cpu = &pool->lines[PROFILE_CPU].settings, *wall = &pool->lines[PROFILE_WALL].settings;

	*cpu = *common;
	if (!cpu->sampling.events.count)
		exit_if_failed(spec_list_parse(&cpu->sampling.events, "cpu-clock:I"));
	if (cpu->sampling.background && !cpu->sampling.ring_pages)
		cpu->sampling.ring_pages = RING_BYTES / getpagesize();

	*wall = *common;
	wall->on_demand = true;
	wall->sampling.events = (struct spec_list){};
	wall->sampling.idle_rate_given = true;
	wall->sampling.idle_period = WALL_IDLE_PERIOD;
	exit_if_failed(spec_list_parse(&wall->sampling.events, "wall-clock"));
}

static void announce(void *context)
{
	const struct request *request = context;
	const char *address = request->listener.address;

	if (!request->listener.is_loopback)
		pr_warning("the token and the profiles cross the network in the clear; put a TLS proxy before %s", address);
	pr_note("serving http://%s; Ctrl-C ends it. Try:\ngo tool pprof \"http://:$(%scat %s)@%s/debug/pprof/profile?seconds=10\"",
		address, getenv("SUDO_UID") ? "sudo " : "", shell_word(request->token_file), address);
}

static int serve_main(int argc, char **argv)
{
	struct request request = {
		.settings = {
			.sampling = { .call_graph = CALL_GRAPH_BEST, .long_lived = true, .keeps_tables = true },
			.max_growth = DEFAULT_GROWTH,
		},
		.listen = DEFAULT_PORT,
	};
	struct pool pool = {};
	const char *token;

	parse_options(&request, argc, argv);
	choose_backend(&request.settings.sampling);
	plan_workers(&pool, &request.settings);
	exit_if_failed(listener_open(&request.listener, request.listen) ?: token_load(request.token_file, &token) ?:
		       signals_hold());
	return http_serve(&request.listener, token, &pool, announce, &request);
}

DEFINE_COMMAND(serve, "keep the machine sampled, and serve pprof profiles over HTTP", serve_main);
