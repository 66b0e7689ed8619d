// load [--sleep] [--tls] PORT SECONDS SCRIPT [LOGIN]: replays exchanges against 127.0.0.1:PORT, and prints how many
// finished and in what time. With 0 seconds it plays each exchange once. Each connection first plays the script LOGIN,
// untimed. --sleep is for sharing a core with the server.
//
// One generator serves all three protocols because it parses none: that keeps it cheaper than the server, on one core.
// A script is a series of: u32 request size, u32 reply size, the request, the expected reply. Only a reply's size and
// its end are compared, since an HTTP reply starts with the date.
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CONNECTIONS = 32, MAX_REPLY = 49152, COMPARED_BYTES = 64, PATIENCE_SECONDS = 10 };

struct script {
    const char *start, *next, *end;
};

struct connection {
    int socket;
    SSL *session; // null without TLS
    const char *expected;
    size_t expected_size, received_size;
    char received[MAX_REPLY];
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct script open_script(const char *path) {
    int file = open(path, O_RDONLY);
    struct stat status;
    if (file < 0 || fstat(file, &status))
        err(1, "%s", path);
    const char *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (start == MAP_FAILED)
        err(1, "%s", path);
    close(file);
    return (struct script){start, start, start + status.st_size};
}

static void open_connection(struct connection *connection, uint16_t port, int poller, SSL_CTX *tls) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    int on = 1;
    connection->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (connection->socket < 0 || connect(connection->socket, (struct sockaddr *)&address, sizeof address) ||
        setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        epoll_ctl(poller, EPOLL_CTL_ADD, connection->socket, &event))
        err(1, "connecting to port %d", port);
    if (tls && (!(connection->session = SSL_new(tls)) || !SSL_set_fd(connection->session, connection->socket) ||
                SSL_connect(connection->session) != 1))
        errx(1, "the handshake failed");
}

static void send_next(struct connection *connection, struct script *script) {
    if (script->next == script->end)
        script->next = script->start;
    uint32_t sizes[2];
    memcpy(sizes, script->next, sizeof sizes);
    const char *request = script->next + sizeof sizes;
    if (sizes[1] >= MAX_REPLY || sizeof sizes + sizes[0] + sizes[1] > (size_t)(script->end - script->next))
        errx(1, "the script is malformed");
    connection->expected = request + sizes[0];
    connection->expected_size = sizes[1];
    connection->received_size = 0;
    script->next = connection->expected + sizes[1];
    ssize_t sent = connection->session ? SSL_write(connection->session, request, (int)sizes[0])
                                       : send(connection->socket, request, sizes[0], MSG_NOSIGNAL);
    if (sent != (ssize_t)sizes[0])
        err(1, "sending");
}

// Returns whether the reply is now complete.
static int receive(struct connection *connection) {
    size_t size = connection->received_size;
    char *end = connection->received + size;
    ssize_t count = connection->session ? SSL_read(connection->session, end, (int)(MAX_REPLY - size))
                                        : recv(connection->socket, end, MAX_REPLY - size, 0);
    if (count <= 0)
        errx(1, "the server closed a connection");
    connection->received_size = size += (size_t)count;
    if (size < connection->expected_size)
        return 0;
    size_t skipped = size > COMPARED_BYTES ? size - COMPARED_BYTES : 0;
    if (size > connection->expected_size ||
        memcmp(connection->received + skipped, connection->expected + skipped, size - skipped) != 0)
        errx(1, "the server sent a wrong reply");
    return 1;
}

static void log_in(struct connection *connection, struct script login) {
    while (login.next != login.end) {
        send_next(connection, &login);
        while (!receive(connection)) {
        }
    }
}

static int take_option(const char *name, int *argc, char ***argv) {
    int is_given = *argc > 1 && strcmp((*argv)[1], name) == 0;
    *argc -= is_given;
    *argv += is_given;
    return is_given;
}

int main(int argc, char **argv) {
    int sleeps = take_option("--sleep", &argc, &argv);
    SSL_CTX *tls = take_option("--tls", &argc, &argv) ? SSL_CTX_new(TLS_client_method()) : NULL;
    if (argc != 4 && argc != 5)
        errx(2, "usage: load [--sleep] [--tls] PORT SECONDS SCRIPT [LOGIN]");
    double duration = strtod(argv[2], NULL);
    struct script script = open_script(argv[3]);
    int poller = epoll_create1(0);
    static struct connection connections[CONNECTIONS];
    struct script login = argc == 5 ? open_script(argv[4]) : (struct script){0};
    for (int i = 0; i < CONNECTIONS; i++) {
        open_connection(&connections[i], (uint16_t)strtoul(argv[1], NULL, 10), poller, tls);
        log_in(&connections[i], login);
    }

    double start = now();
    long finished = 0;
    int waiting = 0;
    while (waiting < CONNECTIONS && (duration > 0 || script.next != script.end))
        send_next(&connections[waiting++], &script);
    while (waiting) {
        // Spin on a core of our own: waking a sleeping core would cost the server more than a request does.
        struct epoll_event events[CONNECTIONS];
        int ready = epoll_wait(poller, events, CONNECTIONS, sleeps ? PATIENCE_SECONDS * 1000 : 0);
        double elapsed = now() - start;
        if (elapsed > duration + PATIENCE_SECONDS)
            errx(1, "the server stopped answering");
        for (int i = 0; i < ready; i++) {
            if (!receive(events[i].data.ptr))
                continue;
            finished++;
            if (duration > 0 ? elapsed < duration : script.next != script.end)
                send_next(events[i].data.ptr, &script);
            else
                waiting--;
        }
    }
    printf("%ld %.6f\n", finished, now() - start);
}
