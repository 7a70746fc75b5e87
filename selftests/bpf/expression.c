// SPDX-License-Identifier: GPL-2.0-only
// guests: host
// links: cli
/* The filter's parser, against the same conditions written in C. */
#include <kselftest_harness.h>

#include "bpf/expression.h"

#define NR_WORLDS	(3 * 3 * 3 * 2 * 4)

static struct facts world(int number)
{
	static const char * const names[] = { "sh", "shares", "a b", "fifteen-letters" };
	struct facts facts = {
		.number = { number % 3, number / 3 % 3, number / 9 % 3, number / 27 % 2 },
	};

	strcpy(facts.comm.text, names[number / 54]);
	return facts;
}

static bool keeps(const struct rules *rules, const struct facts *facts)
{
	__u32 at = 0;

	while (at < rules->count)
		at = rules->rule[at].next[rule_holds(&rules->rule[at], facts)];
	return at == RULE_KEEP;
}

#define PID		(facts.number[FIELD_PID])
#define TID		(facts.number[FIELD_TID])
#define CPU		(facts.number[FIELD_CPU])
#define USER		(facts.number[FIELD_USER])
#define COMM(name)	(!strcmp(facts.comm.text, name))

#define EXPECT_MEANS(text, condition)							\
	do {										\
		struct expression parsed;						\
											\
		ASSERT_TRUE(expression_parse(&parsed, text));				\
		for (int i = 0; i < NR_WORLDS; i++) {					\
			struct facts facts = world(i);					\
											\
			ASSERT_EQ(!!(condition), keeps(&parsed.rules, &facts));		\
		}									\
	} while (0)

TEST(comparisons)
{
	EXPECT_MEANS("pid == 1", PID == 1);
	EXPECT_MEANS("pid=1", PID == 1);
	EXPECT_MEANS("tid != 2", TID != 2);
	EXPECT_MEANS("cpu<1", CPU < 1);
	EXPECT_MEANS("cpu <= 1", CPU <= 1);
	EXPECT_MEANS("cpu > 1", CPU > 1);
	EXPECT_MEANS("cpu >= 1", CPU >= 1);
	EXPECT_MEANS("cpu < 0", false);
	EXPECT_MEANS("pid <= 2147483647", true);
	EXPECT_MEANS("user", USER);
	EXPECT_MEANS("kernel", !USER);
	EXPECT_MEANS("mode != kernel", USER);
}

TEST(names)
{
	EXPECT_MEANS("comm == sh", COMM("sh"));
	EXPECT_MEANS("comm ~ sh", COMM("sh"));
	EXPECT_MEANS("comm ~ sh*", COMM("sh") || COMM("shares"));
	EXPECT_MEANS("comm !~ \"sha*\"", !COMM("shares"));
	EXPECT_MEANS("comm == sh*", false);
	EXPECT_MEANS("comm ~ *", true);
	EXPECT_MEANS("comm == 'a b'", COMM("a b"));
	EXPECT_MEANS("comm == fifteen-letters", COMM("fifteen-letters"));
}

TEST(precedence)
{
	EXPECT_MEANS("pid == 0 || tid == 1 && user", PID == 0 || (TID == 1 && USER));
	EXPECT_MEANS("(pid == 0 || tid == 1) && user", (PID == 0 || TID == 1) && USER);
	EXPECT_MEANS("!pid == 0 and not\n(user or cpu > 0)", PID && !(USER || CPU));
	EXPECT_MEANS("!!user", USER);
	EXPECT_MEANS("!(pid==0&&(tid==1||!(cpu==2&&kernel)))||comm==sh&&tid>0&&pid<2",
		     !(!PID && (TID == 1 || !(CPU == 2 && !USER))) || (COMM("sh") && TID && PID < 2));
}

static char *marked(const char *text)
{
	struct expression parsed;

	if (expression_parse(&parsed, text))
		return "accepted";
	return strchr(expression_mark(text, parsed.error_at), '\n') + 1;
}

TEST(errors_are_marked)
{
	static const char * const cases[][2] = {
		{ "", "^" },
		{ "pdi == 1", "^^^" },
		{ "pid 1", "    ^" },
		{ "pid ~ 1", "    ^" },
		{ "pid ==", "      ^" },
		{ "pid == -1", "       ^^" },
		{ "pid == 12x", "       ^^^" },
		{ "pid == 2147483648", "       ^^^^^^^^^^" },
		{ "comm < a", "     ^" },
		{ "comm == \"a", "        ^^" },
		{ "comm == sixteen-letters!", "                       ^" },
		{ "comm == sixteen--letters", "        ^^^^^^^^^^^^^^^^" },
		{ "comm ~ *sh", "       ^^^" },
		{ "cgroup == ''", "          ^^" },
		{ "mode == idle", "        ^^^^" },
		{ "(user", "     ^" },
		{ "user)", "    ^" },
		{ "user & kernel", "     ^" },
		{ "user &&", "       ^" },
		{ "comm == é\n&& x", "             ^" },
		{ "comm == \033 x", "             ^" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_STREQ(cases[i][1], marked(cases[i][0]))
			TH_LOG("for: %s", cases[i][0]);
	}
}

TEST(limits)
{
	char text[4096] = "cpu == 9";

	for (int i = 2; i < MAX_RULES; i++)
		strcat(text, " || cpu == 9");
	strcat(text, " || user");
	EXPECT_MEANS(text, USER);
	strcat(text, " || user");
	EXPECT_STREQ("^^^^", strchr(marked(text), '^'));

	memset(text, '(', sizeof(text) - 1);
	EXPECT_EQ(65, strlen(marked(text)));
}

TEST_HARNESS_MAIN
