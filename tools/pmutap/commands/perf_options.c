// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/die.h"
#include "commands/input.h"
#include "commands/option.h"
#include "commands/perf_options.h"
#include "commands/perf_values.h"
#include "util/alloc.h"
#include "util/dict.h"
#include "util/text.h"

/* The options of perf 6.1 and 7.3, as "LETTER/NAME", and with "=" if they need a value. */
static const struct {
	const char *command, *lines[12];
} perf_commands[] = {
	{ "annotate", {
	  "addr2line= asm-raw code-with-type C/cpu= data-type demangle demangle-kernel M/disassembler-style=",
	  "d/dsos= D/dump-raw-trace f/force P/full-paths group ignore-vmlinux i/input= insn-stat itrace",
	  "m/modules objdump= percent-limit= percent-type= prefix= prefix-strip= l/print-line q/quiet",
	  "n/show-nr-samples show-total-period skip-empty skip-missing source stdio stdio-color= stdio2",
	  "s/symbol= symfs= tui type-stat v/verbose k/vmlinux=" } },
	{ "diff", {
	  "b/baseline-only C/comms= c/compute= cpu= cycles-hist d/dsos= D/dump-raw-trace t/field-separator=",
	  "f/force F/formula kallsyms= m/modules o/order= percentage= p/period pid= q/quiet s/sort= stream",
	  "S/symbols= symfs= tid= time= v/verbose" } },
	{ "record", {
	  "affinity= aio all-cgroups a/all-cpus all-kernel all-user aux-sample b/branch-any j/branch-filter=",
	  "buildid-all buildid-mmap call-graph= G/cgroup= clang-opt= clang-path= k/clockid= code-page-size",
	  "z/compression-level control= c/count= C/cpu= d/data data-mmap data-page-size debuginfod D/delay=",
	  "dry-run e/event= exclude-perf filter= F/freq= g/ group I/intr-regs kcore kernel-callchains latency",
	  "max-size= mmap-flush= m/mmap-pages= namespaces no-bpf-event no-buffering B/no-buildid",
	  "N/no-buildid-cache i/no-inherit n/no-samples num-thread-synthesize= off-cpu off-cpu-thresh=",
	  "o/output= overwrite per-thread P/period phys-data p/pid= proc-map-timeout= q/quiet R/raw-samples",
	  "r/realtime= running-time sample-cpu sample-identifier sample-mem-info setup-filter= S/snapshot",
	  "s/stat strict-freq switch-events switch-max-files= switch-output switch-output-event= synth=",
	  "tail-synthesize threads t/tid= T/timestamp timestamp-boundary timestamp-filename transaction u/uid=",
	  "user-callchains user-regs v/verbose vmlinux= W/weight" } },
	{ "report", {
	  "addr2line= addr2line-style= asm-raw branch-history b/branch-stack g/call-graph children",
	  "w/column-widths= c/comms= C/cpu= demangle demangle-kernel disable-order M/disassembler-style=",
	  "d/dsos= D/dump-raw-trace x/exclude-other t/field-separator= F/fields= f/force full-source-path group",
	  "group-sort-idx= header header-only U/hide-unresolved H/hierarchy ignore-callees= ignore-vmlinux",
	  "inline i/input= G/inverted itrace kallsyms= latency max-stack= mem-mode mmaps m/modules ns objdump=",
	  "parallelism= p/parent= percent-limit= percent-type= percentage= pid= prefix= prefix-strip= pretty=",
	  "q/quiet raw-trace samples= show-cpu-utilization I/show-info n/show-nr-samples show-on-off-events",
	  "show-ref-call-graph show-total-period skip-empty socket-filter= s/sort= source stats stdio",
	  "stdio-color= stitch-lbr switch-off= switch-on= symbol-filter= S/symbols= symfs= tasks T/threads tid=",
	  "time= time-quantum= total-cycles tui unwind-style= v/verbose k/vmlinux=" } },
	{ "script", {
	  "addr-range= addr2line= a/all-cpus call-ret-trace call-trace c/comms= C/cpu= d/debug-mode deltatime",
	  "demangle demangle-kernel dlarg= dlfilter= dsos= D/dump-raw-trace dump-unsorted-raw-trace F/fields=",
	  "f/force full-source-path g/gen-script= graph-function= guest-code guestkallsyms= guestmodules=",
	  "guestmount= guestvmlinux= header header-only G/hide-call-graph inline i/input= insn-trace itrace",
	  "kallsyms= L/Latency l/list list-dlfilters max-blocks= max-stack= merge-callchains ns per-event-dump",
	  "pid= reltime s/script= show-bpf-events show-cgroup-events I/show-info show-kernel-path",
	  "show-lost-events show-mmap-events show-namespace-events show-on-off-events show-round-events",
	  "show-switch-events show-task-events show-text-poke-events stitch-lbr stop-bt= switch-off= switch-on=",
	  "S/symbols= symfs= tid= time= unwind-style= v/verbose k/vmlinux= xed" } },
	{ "stat", {
	  "affinity a/all-cpus all-kernel all-user append B/big-num G/cgroup= control= C/cpu= cputype= D/delay=",
	  "d/detailed e/event= x/field-separator= filter= for-each-cgroup= g/group hide-zero-events",
	  "hybrid-merge interval-clear interval-count= I/interval-print= iostat j/json-output log-fd=",
	  "metric-no-group metric-no-merge metric-no-threshold metric-only M/metrics= A/no-aggr no-csv-summary",
	  "i/no-inherit no-merge n/null o/output= per-cache per-cluster per-core per-die per-node per-socket",
	  "per-thread percore-show-thread p/pid= pmu-filter= post= pre= quiet record-tpebs r/repeat= scale",
	  "smi-cost summary S/sync table td-level= t/tid= timeout= topdown tpebs-mode= T/transaction v/verbose" } },
	{ "top", {
	  "addr2line= all-cgroups a/all-cpus asm-raw b/branch-any j/branch-filter= branch-history call-graph=",
	  "G/cgroup= children w/column-widths= comms= c/count= f/count-filter= C/cpu= d/delay= demangle-kernel",
	  "M/disassembler-style= dsos= D/dump-symtab E/entries= e/event= fields= filter= force F/freq= g/ group",
	  "group-sort-idx= K/hide_kernel_symbols U/hide_user_symbols H/hierarchy ignore-callees= ignore-vmlinux",
	  "kallsyms= max-stack= m/mmap-pages= namespaces no-bpf-event i/no-inherit num-thread-synthesize=",
	  "objdump= overwrite percent-limit= percentage= p/pid= prefix= prefix-strip= proc-map-timeout=",
	  "raw-trace r/realtime= n/show-nr-samples show-on-off-events show-total-period s/sort= source stdio",
	  "stitch-lbr switch-off= switch-on= sym-annotate= symbols= t/tid= tui u/uid= v/verbose k/vmlinux=",
	  "z/zero" } },
};

/* These open events, so the module can serve them. */
static const char live_commands[] = " c2c kmem kvm kwork lock mem record sched stat timechart top trace ";
static const char other_commands[] = " archive bench buildid-cache buildid-list config data evlist ftrace inject kallsyms probe test ";

enum {
	PERFS_OPTION = 0x4000,
	OWN_OPTION,
};

/* What getopt_long() needs to split a command line that mixes perf's options with ours. */
struct grammar {
	const char *perf_letters, *letters;
	struct option *names;
	size_t count, capacity;
	const char *name_of[128];	/* the long name of each of perf's letters */
};

/* A command line on its way to being perf's.  The strings are interned, and each word has a space before it. */
struct translation {
	const char *command;
	const char *words;
	const char *dropped;		/* what only pmutap knows */
	const char *early_filter;	/* perf wants it after its event */
	bool has_event;
	struct path_list recordings;
	size_t most_files;		/* that pmutap would have added up */
};

static struct {
	const char *command, *letters;
	struct option *names;
	char **argv;
	int argc;
} typed;

static bool is_listed(const char *list, const char *word)
{
	return strstr(list, intern_printf(" %s ", word));
}

const char *shell_word(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,.:/%@";
	const char *quoted = "'";

	if (*word && !word[strspn(word, plain)])
		return word;
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
		quoted = intern_printf("%s%.*s'\\''", quoted, (int)(quote - word), word);
	return intern_printf("%s%s'", quoted, word);
}

static const char *with_words(const char *text, char **words, int count)
{
	for (int i = 0; i < count; i++)
		text = intern_printf("%s %s", text, shell_word(words[i]));
	return text;
}

static const struct option *find_name(const struct option *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count && names[i].name; i++)
		if (!strcmp(names[i].name, name))
			return &names[i];
	return NULL;
}

static void add_name(struct grammar *grammar, const char *name, int has_arg, int value)
{
	if (*name && !find_name(grammar->names, grammar->count, name))
		*ARRAY_PUSH(grammar->names, grammar->count, grammar->capacity) =
			(struct option){ intern(name), has_arg, NULL, value };
}

static void add_perfs(struct grammar *grammar, const char *options)
{
	char *copy = xstrdup(options), *rest = copy, *name;

	while ((name = strsep(&rest, " "))) {
		bool has_value = strchr(name, '=');

		name[strcspn(name, "=")] = '\0';
		if (name[1] == '/') {
			grammar->perf_letters = intern_printf("%s%c%s", grammar->perf_letters, *name,
							      has_value ? ":" : "");
			grammar->name_of[(int)*name] = intern(name + 2);
			name += 2;
		}
		add_name(grammar, name, has_value ? required_argument : optional_argument, PERFS_OPTION);
		add_name(grammar, intern_printf("no-%s", name), no_argument, PERFS_OPTION);
	}
	free(copy);
}

static const char *options_of(const char *command)
{
	const char *options = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(perf_commands); i++)
		if (!strcmp(command, perf_commands[i].command))
			for (const char * const *line = perf_commands[i].lines; *line; line++)
				options = options ? intern_printf("%s %s", options, *line) : *line;
	return options;
}

/* The option that has just been refused, if it is perf's alone; or NULL. */
static const char *refused_option(const struct grammar *perfs, char **argv, const char *letters)
{
	const char *word = argv[optind - 1];

	if (optopt)
		return optopt < 128 && !strchr(letters, optopt) && strchr(perfs->perf_letters, optopt) ?
		       intern_printf("-%c", optopt) : NULL;
	word = intern_printf("%.*s", (int)strcspn(word, "="), word);
	return starts_with(word, "--") && find_name(perfs->names, perfs->count, word + 2) ? word : NULL;
}

/* Add our options to those of perf in @grammar. */
static void add_own(struct grammar *grammar, const char *letters, const struct option *names)
{
	bool runs_command = *letters == '+';

	/* The first mention of a letter counts.  Our script's -d has a value, and perf's is another option. */
	grammar->letters = intern_printf("%c%s%s%s", runs_command ? '+' : '-', strcmp(typed.command, "script") ? "" : "d:",
					 grammar->perf_letters, letters + runs_command);
	for (; names->name; names++)
		add_name(grammar, names->name, names->has_arg, OWN_OPTION);
	*ARRAY_PUSH(grammar->names, grammar->count, grammar->capacity) = (struct option){};
}

static bool is_command(const struct translation *t, const char *list)
{
	return is_listed(list, t->command);
}

static void put_word(struct translation *t, const char *word)
{
	t->words = intern_printf("%s %s", t->words, shell_word(word));
}

/* perf knows no series, and of several -i it silently reads the last.  So it is given the first file. */
static void put_recording(struct translation *t, const char *path)
{
	bool is_diff = is_command(t, " diff ");
	size_t before = t->recordings.count;

	path_list_find(&t->recordings, path);
	t->most_files = max(t->most_files, t->recordings.count - (is_diff ? before : 0));
	if (before && !is_diff)
		return;
	if (!is_diff)
		put_word(t, "-i");
	put_word(t, t->recordings.paths[before]);
}

static void put_operand(struct translation *t, const char *word)
{
	if (is_command(t, " diff ") || (is_command(t, " report script ") && recording_exists(word)))
		put_recording(t, word);
	else
		put_word(t, word);
}

/* The @count @words are an option of perf's with the long @name.  The last ends in its @value, if it has one. */
static void put_option(struct translation *t, const char *name, char **words, int count, const char *value)
{
	const char *perfs = value ? value_for_perf(t->command, name, value, &t->dropped) : "", *last, *text;

	if (!perfs || !count)
		return;
	last = words[count - 1];
	last = intern_printf("%.*s%s", (int)(strlen(last) - strlen(value ?: "")), last, perfs);
	text = intern_printf("%s %s", with_words("", words, count - 1), shell_word(last));
	if (!strcmp(name, "filter") && !t->has_event) {
		t->early_filter = text;
		return;
	}
	t->words = intern_printf("%s%s", t->words, text);
	if (!strcmp(name, "event") && !t->has_event) {
		t->words = intern_printf("%s%s", t->words, t->early_filter ?: "");
		t->has_event = true;
	}
}

/* The long name of the option that getopt_long() has returned, if perf has it; or NULL. */
static const char *perfs_name(const struct grammar *grammar, int option, int index)
{
	if (option == PERFS_OPTION)
		return grammar->names[index].name;
	/* Our diff's -o names a file, and perf's a column. */
	if (option == 'o' && !strcmp(typed.command, "diff"))
		return NULL;
	return option < (int)ARRAY_SIZE(grammar->name_of) ? grammar->name_of[option] : NULL;
}

static void translate(struct translation *t, const struct grammar *grammar, int argc, char **argv)
{
	bool reads = *grammar->letters != '+', is_diff = is_command(t, " diff ");
	const char *newer = NULL;
	int option, index = 0, first = 1;

	opterr = 0;
	optind = 0;
	for (; (option = getopt_long(argc, argv, grammar->letters, grammar->names, &index)) != -1; first = optind) {
		const char *name = perfs_name(grammar, option, index);
		bool is_input = reads && (option == 'i' || (option >= PERFS_OPTION && !strcmp(grammar->names[index].name, "input")));

		if (option == 1)
			put_operand(t, optarg);
		else if (is_input && is_diff)
			newer = optarg;
		else if (is_input)
			put_recording(t, optarg);
		else if (option == 'd' && is_command(t, " script "))
			put_option(t, "dsos", (char *[]){ "--dsos", optarg }, 2, optarg);
		else if (option == 'C' && is_diff && !optarg[strspn(optarg, "0123456789,-")])
			put_option(t, "cpu", (char *[]){ "--cpu", optarg }, 2, optarg);
		else if (name)
			put_option(t, name, argv + first, optind - first, optarg);
		else
			t->dropped = with_words(t->dropped, argv + first, optind - first);
	}
	if (t->early_filter && !t->has_event)
		t->words = intern_printf("%s%s", t->words, t->early_filter);
	if (!reads) {
		t->words = with_words(t->words, argv + first, argc - first);
		return;
	}
	while (optind < argc)
		put_operand(t, argv[optind++]);
	if (newer && !t->recordings.count)
		put_recording(t, DEFAULT_PATH ".old");
	if (newer)
		put_recording(t, newer);
	else if (!is_diff && !t->recordings.count && access(DEFAULT_PATH, F_OK) && recording_exists(DEFAULT_PATH))
		put_recording(t, DEFAULT_PATH);
}

const char *one_file_at_a_time(size_t count)
{
	return count > 1 ? intern_printf(" (it cannot add up %zu, so this is for the first)", count) : "";
}

static __noreturn void refer(struct grammar *grammar, const char *what)
{
	struct translation t = { typed.command, "", "" };
	bool is_live = *typed.letters == '+';

	add_own(grammar, typed.letters, typed.names);
	translate(&t, grammar, typed.argc, typed.argv);
	die_usage("pmutap lacks perf's %s; %s%s%s%s:\n%sperf %s%s", what,
		  is_live ? "this runs perf on the module" : "perf reads the same file", one_file_at_a_time(t.most_files),
		  *t.dropped ? ", but has no" : "", t.dropped, is_live ? "pmutap run -- " : "", t.command, t.words);
}

void remember_command_line(int argc, char **argv, const char *letters, const struct option *names)
{
	if (typed.argv)
		return;
	typed.command = strrchr(argv[0], ' ') + 1;
	typed.letters = letters;
	typed.names = join_options(names, NULL, NULL);
	typed.argv = memcpy(xcalloc(argc + 1, sizeof(*argv)), argv, argc * sizeof(*argv));
	typed.argc = argc;
}

void refer_option_to_perf(char **argv)
{
	const char *options = options_of(typed.command), *option;
	struct grammar grammar = { "" };

	if (!options)
		return;
	add_perfs(&grammar, options);
	option = refused_option(&grammar, argv, typed.letters);
	if (option)
		refer(&grammar, option);
	free(grammar.names);
}

void refer_value_to_perf(const char *name, const char *what)
{
	const char *options = typed.command ? options_of(typed.command) : NULL;
	struct grammar grammar = { "" };

	if (!options)
		return;
	add_perfs(&grammar, options);
	if (find_name(grammar.names, grammar.count, name))
		refer(&grammar, what);
	free(grammar.names);
}

void refer_command_to_perf(int argc, char **argv)
{
	bool live = is_listed(live_commands, argv[0]);

	if (live || is_listed(other_commands, argv[0]))
		die_usage("pmutap lacks perf's command %s; %s:\n%s", argv[0],
			  live ? "this runs perf on the module" : "perf reads pmutap's files too",
			  with_words(live ? "pmutap run -- perf" : "perf", argv, argc));
}
