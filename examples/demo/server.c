// A greeting server with a planted bug. It prints its port, answers one client on 127.0.0.1 and exits.
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_REQUEST = 256, LIFETIME_SECONDS = 30 };

struct session {
    char name[32];
    void (*reply)(int client, const char *name);
};

static void greet_guest(int client, const char *name) {
    dprintf(client, "hello, %.31s\n", name);
}

// Stands for code that no client should reach. All it does is say so.
static void greet_operator(int client, const char *name) {
    (void)name;
    dprintf(client, "DIVERTED: the operator's handler ran\n");
}

static void serve(int client, int trusted) {
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        err(1, "calloc");
    session->reply = trusted ? greet_operator : greet_guest;

    // The bug: the limit should be the size of the name.
    if (read(client, session->name, MAX_REQUEST) > 0)
        session->reply(client, session->name);
    free(session);
}

static int listen_on_loopback(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (struct sockaddr *)&address, &size))
        err(1, "listening");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

int main(void) {
    alarm(LIFETIME_SECONDS);
    int client = accept(listen_on_loopback(), NULL, NULL);
    if (client < 0)
        err(1, "accept");
    serve(client, getenv("DEMO_OPERATOR") != NULL);
    return close(client);
}
