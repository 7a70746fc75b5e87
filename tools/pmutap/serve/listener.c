// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include "serve/listener.h"
#include "util/dict.h"
#include "util/message.h"
#include "util/parse.h"

static void describe(struct listener *listener)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} bound = {};
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	socklen_t size = sizeof(bound);
	bool is_v6;

	getsockname(listener->fd, &bound.any, &size);
	getnameinfo(&bound.any, size, host, sizeof(host), port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	is_v6 = bound.any.sa_family == AF_INET6;
	listener->address = intern_printf(is_v6 ? "[%s]:%s" : "%s:%s", host, port);
	listener->is_loopback = is_v6 ? IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr) :
					ntohl(bound.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

int listener_open(struct listener *listener, const char *text)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text, *host = "127.0.0.1";
	bool bracketed = colon && *text == '[' && colon[-1] == ']';
	struct addrinfo *found;
	int status;

	if (colon ? text[strlen(text) - 1] == ']' : text[strspn(text, "+-0123456789")])
		return fail_usage("--listen %s lacks its :PORT; write %s:" DEFAULT_PORT ", for example", text, text);
	status = parse_number("the port of --listen", port, 0, UINT16_MAX, &(uint64_t){ 0 });
	if (status)
		return status;
	if (colon)
		host = intern_printf("%.*s", (int)(colon - text) - 2 * bracketed, text + bracketed);
	status = getaddrinfo(*host ? host : NULL, port, &hints, &found);
	if (status)
		return fail_usage("--listen wants an address of this machine, not '%s': %s", host, gai_strerror(status));
	listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (listener->fd < 0 || setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){ true }, sizeof(int)) ||
	    bind(listener->fd, found->ai_addr, found->ai_addrlen) || listen(listener->fd, SOMAXCONN))
		status = fail("cannot listen on %s:%s: %s; choose another with --listen", host, port, strerror(errno));
	else
		describe(listener);
	freeaddrinfo(found);
	return status;
}
