// SPDX-License-Identifier: GPL-2.0-only
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/signals.h"
#include "serve/http.h"
#include "serve/metrics.h"
#include "serve/token.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/library.h"
#include "util/message.h"

#define LIBRARY			"libmicrohttpd.so.12"
#define MHD(function, ...)	LIBRARY_CALL(library, MHD_##function, __VA_ARGS__)

#define MAX_CLIENTS		128
/* The library accepts some more before those that have to make room are gone. */
#define MAX_CONNECTIONS		(MAX_CLIENTS + 32)
#define MAX_REQUEST_BYTES	(16 << 10)
#define DEFAULT_SECONDS		30
#define MAX_SECONDS		300
/* These are of the whole, so a client that trickles gains nothing. */
#define TIME_TO_ASK		(10 * NSEC_PER_SEC)
#define TIME_TO_READ		(60 * NSEC_PER_SEC)
/* Profiles that are being made or sent. */
#define MAX_UNSENT		(2 * MAX_JOBS)

#define INDEX_TEXT \
	"/debug/pprof/profile?seconds=N   where the CPUs' time goes\n" \
	"/debug/pprof/wall?seconds=N      where every thread's time goes, waits included\n" \
	"/metrics                         the losses and the cost of this server\n"

/* A connection, which has one request.  When room is needed, the earlier stages give way first. */
struct client {
	enum { ABSENT, ASKING, READING_TEXT, READING_PROFILE, WAITING, ANSWERED, DROPPED } stage;
	struct MHD_Connection *connection;
	int socket;
	int profile;		/* ANSWERED: see pool::on_done */
	uint64_t deadline;
};

struct server {
	const struct listener *listener;
	const char *token;
	struct pool *pool;
	struct request_counts counts;
	struct client clients[MAX_CONNECTIONS];
};

static void *library;

#define for_each_client(client, server) \
	for (struct client *client = (server)->clients; client < (server)->clients + MAX_CONNECTIONS; client++)

static bool is_on_its_own(const struct client *client)
{
	return client->stage >= ASKING && client->stage <= READING_PROFILE;
}

static void drop(struct server *server, struct client *client)
{
	shutdown(client->socket, SHUT_RDWR);
	client->stage = DROPPED;
	server->counts.dropped++;
}

/* If more than @most clients are at the stages from @first to @last, drop the least deserving. */
static void make_room(struct server *server, size_t most, unsigned int first, unsigned int last)
{
	struct client *victim = NULL;
	size_t count = 0;

	for_each_client(client, server) {
		if (client->stage < first || client->stage > last)
			continue;
		count++;
		if (is_on_its_own(client) && (!victim || (ORDER(client->stage, victim->stage) ?:
							  ORDER(client->deadline, victim->deadline)) < 0))
			victim = client;
	}
	if (count > most && victim)
		drop(server, victim);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
			  enum MHD_ConnectionNotificationCode what)
{
	struct server *server = context;
	struct client *client = *slot;

	if (what == MHD_CONNECTION_NOTIFY_CLOSED) {
		if (client->stage == ANSWERED && client->profile >= 0)
			close(client->profile);
		client->stage = ABSENT;
		return;
	}
	make_room(server, MAX_CLIENTS - 1, ASKING, ANSWERED);
	for (client = server->clients; client->stage != ABSENT;)
		client++;
	*client = (struct client){
		ASKING, connection, MHD(get_connection_info, connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
		.deadline = deadline_in(TIME_TO_ASK),
	};
	*slot = client;
}

/* Takes over @response, which may be NULL. */
static enum MHD_Result respond(struct server *server, struct client *client, unsigned int status,
			       struct MHD_Response *response, const char *type)
{
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD(add_response_header, response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD(add_response_header, response, MHD_HTTP_HEADER_CONNECTION, "close");
	MHD(add_response_header, response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	MHD(add_response_header, response, "X-Content-Type-Options", "nosniff");
	/* With this, pprof shows the text of an error. */
	MHD(add_response_header, response, "X-Go-Pprof", "1");
	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD(add_response_header, response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"pmutap\"");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD(add_response_header, response, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_GET);
	result = MHD(queue_response, client->connection, status, response);
	MHD(destroy_response, response);
	server->counts.by_status[status]++;
	client->deadline = deadline_in(TIME_TO_READ);
	return result;
}

static enum MHD_Result respond_with_text(struct server *server, struct client *client, unsigned int status,
					 const char *text)
{
	client->stage = READING_TEXT;
	return respond(server, client, status,
		       MHD(create_response_from_buffer, strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY),
		       "text/plain; version=0.0.4; charset=utf-8");
}

static enum MHD_Result respond_with_metrics(struct server *server, struct client *client)
{
	enum MHD_Result result;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	metrics_print(out, server->pool, &server->counts);
	fclose(out);
	result = respond_with_text(server, client, MHD_HTTP_OK, text);
	free(text);
	return result;
}

static enum MHD_Result respond_with_profile(struct server *server, struct client *client)
{
	if (client->profile < 0)
		return respond_with_text(server, client, MHD_HTTP_SERVICE_UNAVAILABLE,
					 "this profile could not be made; the server's log says why\n");
	client->stage = READING_PROFILE;
	return respond(server, client, MHD_HTTP_OK,
		       MHD(create_response_from_fd64, lseek(client->profile, 0, SEEK_END), client->profile),
		       "application/octet-stream");
}

static void on_done(void *context, int fd)
{
	struct client *client = context;

	client->stage = ANSWERED;
	client->profile = fd;
	MHD(resume_connection, client->connection);
}

static enum MHD_Result start_profile(struct server *server, struct client *client, enum profile_kind kind)
{
	const char *text = MHD(lookup_connection_value, client->connection, MHD_GET_ARGUMENT_KIND, "seconds");
	unsigned long seconds = !text ? DEFAULT_SECONDS : text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);

	if (!seconds || seconds > MAX_SECONDS)
		return respond_with_text(server, client, MHD_HTTP_BAD_REQUEST,
					 intern_printf("seconds must be a whole number from 1 to %d\n", MAX_SECONDS));
	if (kind == PROFILE_WALL && server->pool->lines[kind].settings.sampling.backend == BACKEND_PERF)
		return respond_with_text(server, client, MHD_HTTP_NOT_IMPLEMENTED,
					 "the wall clock needs the pmutap module; load it, and start the server again\n");
	if (server->pool->nr_jobs == MAX_JOBS)
		return respond_with_text(server, client, MHD_HTTP_TOO_MANY_REQUESTS,
					 intern_printf("%d profiles are being made already; ask again later\n", MAX_JOBS));
	if (!pool_ask(server->pool, kind, seconds * NSEC_PER_SEC, client))
		return respond_with_text(server, client, MHD_HTTP_SERVICE_UNAVAILABLE,
					 "sampling has failed, and is about to start again; the server's log says why\n");
	client->stage = WAITING;
	make_room(server, MAX_UNSENT, READING_PROFILE, ANSWERED);
	MHD(suspend_connection, client->connection);
	return MHD_YES;
}

/* As a bearer token; or as a password, which is all that a URL can carry. */
static bool shows_token(const struct server *server, struct MHD_Connection *connection)
{
	const char *header = MHD(lookup_connection_value, connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION);
	char *user, *password = NULL;
	bool right;

	if (header && !strncasecmp(header, "Bearer ", strlen("Bearer ")))
		return token_matches(server->token, header + strlen("Bearer "));
	user = MHD(basic_auth_get_username_password, connection, &password);
	right = token_matches(server->token, password);
	MHD(free, user);
	MHD(free, password);
	return right;
}

static enum MHD_Result route(struct server *server, struct client *client, const char *path)
{
	bool is_cpu = !strcmp(path, "/debug/pprof/profile"), is_metrics = !strcmp(path, "/metrics");
	bool is_wall = !strcmp(path, "/debug/pprof/wall") || !strcmp(path, "/debug/fgprof");

	if (!is_cpu && !is_wall && !is_metrics)
		return respond_with_text(server, client, strcmp(path, "/") && strcmp(path, "/debug/pprof/") ?
					 MHD_HTTP_NOT_FOUND : MHD_HTTP_OK, INDEX_TEXT);
	/* The metrics tell a user of this machine no more than /proc does. */
	if (!(is_metrics && server->listener->is_loopback) && !shows_token(server, client->connection))
		return respond_with_text(server, client, MHD_HTTP_UNAUTHORIZED,
					 "this needs the token in the server's --token-file, as a bearer token or as the password in http://:TOKEN@HOST/\n");
	if (is_metrics)
		return respond_with_metrics(server, client);
	return start_profile(server, client, is_cpu ? PROFILE_CPU : PROFILE_WALL);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *body, size_t *body_size,
				  void **request)
{
	struct client *client = MHD(get_connection_info, connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	struct server *server = context;

	if (client->stage == ANSWERED)
		return respond_with_profile(server, client);
	if (client->stage != ASKING || *body_size)
		return MHD_NO;
	if (strcmp(method, MHD_HTTP_METHOD_GET))
		return respond_with_text(server, client, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served\n");
	/* The first call comes with the headers, and another once it is known that no body follows. */
	if (*request)
		return route(server, client, path);
	*request = client;
	return MHD_YES;
}

/* Sleep until there is something to do, and deal with the clients that have gone or are too slow. */
static void wait_for_work(struct server *server, struct MHD_Daemon *daemon)
{
	struct pollfd fds[2 + MAX_WORKERS + MAX_CONNECTIONS] = {
		{ signals_fd(), POLLIN }, { MHD(get_daemon_info, daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN },
	};
	struct pollfd *of_clients = fds + 2 + MAX_WORKERS;
	uint64_t deadline = pool_watch(server->pool, fds + 2);
	MHD_UNSIGNED_LONG_LONG timeout;

	if (MHD(get_timeout, daemon, &timeout) == MHD_YES)
		deadline = min(deadline, now_ns() + (uint64_t)(timeout * NSEC_PER_MSEC));
	for_each_client(client, server) {
		of_clients[client - server->clients] = (struct pollfd){
			client->stage == WAITING ? client->socket : -1, POLLRDHUP,
		};
		if (is_on_its_own(client))
			deadline = min(deadline, client->deadline);
	}
	poll(fds, ARRAY_SIZE(fds), ms_until(deadline));
	for_each_client(client, server) {
		if (of_clients[client - server->clients].revents) {
			pool_cancel(server->pool, client);
			drop(server, client);
		} else if (is_on_its_own(client) && now_ns() >= client->deadline) {
			drop(server, client);
		}
	}
}

static struct MHD_Daemon *start_daemon(struct server *server)
{
	return MHD(start_daemon, MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
		   MHD_OPTION_LISTEN_SOCKET, server->listener->fd,
		   MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		   MHD_OPTION_CONNECTION_LIMIT, (unsigned int)MAX_CONNECTIONS - 1,
		   MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES, MHD_OPTION_END);
}

int http_serve(const struct listener *listener, const char *token, struct pool *pool,
	       void (*on_ready)(void *context), void *context)
{
	struct server server = { listener, token, pool };
	struct MHD_Daemon *daemon;

	library = dlopen(LIBRARY, RTLD_NOW);
	if (!library)
		return fail("%s; install libmicrohttpd12", dlerror());
	daemon = start_daemon(&server);
	if (!daemon)
		return fail("libmicrohttpd cannot start; raise `ulimit -n`");
	pool->on_done = on_done;
	while (!pool->ended && !signals_stop_asked()) {
		pool_tend(pool);
		if (pool->has_sampled && on_ready)
			on_ready(context);
		on_ready = pool->has_sampled ? NULL : on_ready;
		MHD(run, daemon);
		if (!pool->ended)
			wait_for_work(&server, daemon);
		while (signals_next())
			;
	}
	pool_close(pool);
	MHD(run, daemon);
	MHD(stop_daemon, daemon);
	return pool->status;
}
