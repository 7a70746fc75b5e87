// SPDX-License-Identifier: GPL-2.0-only
#define NCURSES_NOMACROS
#include <curses.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/short_name.h"
#include "process/blocking_io.h"
#include "top/view.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define LINE_BYTES	1024
#define COLUMN_BYTES	24
/* The title, the headings and the keys. */
#define OTHER_LINES	3

#define KEYS	"q quit  v view  s sort  c cumulative  space freeze  arrows scroll"

static int real_stderr, held_stderr;
static FILE *tables;

static void restore_terminal(void)
{
	char text[4096];
	ssize_t size;

	endwin();
	dup2(real_stderr, STDERR_FILENO);
	lseek(held_stderr, 0, SEEK_SET);
	while ((size = read(held_stderr, text, sizeof(text))) > 0)
		write_all(STDERR_FILENO, text, size);
}

int view_open(const struct view *view)
{
	if (view->plain) {
		tables = blocking_stream(STDOUT_FILENO);
		return 0;
	}
	setlocale(LC_CTYPE, "");
	if (!newterm(NULL, stdout, stdin))
		return fail("cannot drive the terminal '%s'; set TERM, or give --stdio",
			    getenv("TERM") ?: "");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);

	real_stderr = dup(STDERR_FILENO);
	held_stderr = memfd_create("messages", MFD_CLOEXEC);
	dup2(held_stderr, STDERR_FILENO);
	atexit(restore_terminal);
	return 0;
}

/* The last column, which has the long names, takes what room is left. */
static void add_names(char *line, const char * const *names, size_t count)
{
	char *end = line + strlen(line);

	for (size_t i = 0; i + 1 < count; i++) {
		char name[COLUMN_BYTES + 1];

		end += sprintf(end, "%-*s  ", COLUMN_BYTES, text_escape(name, sizeof(name), names[i]));
	}
	text_escape(end, line + LINE_BYTES - end, short_name(names[count - 1]));
}

static void format_headings(const struct view *view, char *line)
{
	const struct table_layout *layout = &view->table->layout;
	const char *titles[NR_COLUMNS];

	for (size_t i = 0; i < layout->count; i++)
		titles[i] = column_title(layout->columns[i]);
	sprintf(line, "%7s  %s", "Self", view->has_total ? "  Total  " : "");
	add_names(line, titles, layout->count);
}

static void format_row(const struct view *view, const struct row *row, char *line)
{
	double percent = 100.0 / (view->table->weight ?: 1);
	int length = sprintf(line, "%6.2f%%  ", row->self * percent);

	if (view->has_total)
		sprintf(line + length, "%6.2f%%  ", row->total * percent);
	add_names(line, row->names, view->table->layout.count);
}

static void put_line(const struct view *view, int y, const char *line, attr_t style)
{
	if (view->plain) {
		fprintf(tables, "%s\n", line);
		return;
	}
	/* Inserting, unlike adding, cuts a line at the edge rather than wrap it. */
	mvinsstr(y, 0, line);
	mvchgat(y, 0, -1, style, 0, NULL);
}

static size_t page_rows(const struct view *view)
{
	return view->plain ? view->max_rows : (size_t)max(LINES - OTHER_LINES, 1);
}

static void draw_table(struct view *view)
{
	const struct table *table = view->table;
	size_t rows = min(table->count, page_rows(view));
	char line[LINE_BYTES];

	view->first_row = min(view->first_row, table->count - rows);
	format_headings(view, line);
	put_line(view, 1, line, A_REVERSE);
	for (size_t i = 0; i < rows; i++) {
		format_row(view, table->rows[view->first_row + i], line);
		put_line(view, 2 + i, line, A_NORMAL);
	}
}

int view_draw(struct view *view)
{
	char line[LINE_BYTES];

	if (!view->plain)
		erase();
	put_line(view, 0, text_escape(line, sizeof(line), view->title), A_BOLD);
	if (view->table)
		draw_table(view);
	if (view->plain) {
		if (fputc('\n', tables) == EOF || fflush(tables) || ferror(tables))
			return EXIT_FAILURE;
		return 0;
	}
	if (LINES > OTHER_LINES)
		put_line(view, LINES - 1, KEYS, A_REVERSE);
	refresh();
	return 0;
}

void view_resize(void)
{
	struct winsize window;

	if (stdscr && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &window))
		resizeterm(window.ws_row, window.ws_col);
}

int view_key(struct view *view)
{
	for (;;) {
		int key = getch();
		size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : page_rows(view);

		if (key == KEY_DOWN || key == KEY_NPAGE)
			view->first_row += step;
		else if (key == KEY_UP || key == KEY_PPAGE)
			view->first_row -= min(view->first_row, step);
		else if (key == KEY_HOME)
			view->first_row = 0;
		else
			return key == ERR ? 0 : key;
	}
}
