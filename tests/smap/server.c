// A threaded server on the loopback interface, with its key in a vault, serves clients in another process.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap:vaults=smap %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap-ring0:vaults=smap-ring0 %t
#include "Inputs/checks.h"

#include <bailey/vault.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/uio.h>

enum { WORKERS = 4, REQUESTS = 25, KEY = 1000 };

static bailey_vault *vault;
static int listener;
static struct sockaddr_in address = {.sin_family = AF_INET};

struct session {
    long (*answer)(long);
};

static long add_key(long number) {
    number += *(long *)bailey_vault_open(vault);
    bailey_vault_close(vault);
    return number;
}

static void *serve(void *unused) {
    int peer = accept(listener, NULL, NULL);
    struct session *volatile session = malloc(sizeof *session);
    session->answer = add_key;
    long number = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&number, sizeof number}, .msg_iovlen = 1};
    while (recvmsg(peer, &message, MSG_WAITALL) == sizeof number) {
        number = session->answer(number);
        EXPECT(writev(peer, message.msg_iov, 1) == sizeof number);
    }
    free(session);
    expect_ring_of_options();
    return NULL;
}

static void *ask(void *unused) {
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    EXPECT(connect(peer, (struct sockaddr *)&address, sizeof address) == 0);
    for (long number = 0, answer = 0; number < REQUESTS; number++) {
        EXPECT(write(peer, &number, sizeof number) == sizeof number);
        EXPECT(recv(peer, &answer, sizeof answer, MSG_WAITALL) == sizeof answer && answer == number + KEY);
    }
    close(peer);
    return NULL;
}

int main(void) {
    vault = bailey_vault_create(sizeof(long), BAILEY_VAULT_PER_THREAD);
    *(long *)bailey_vault_open(vault) = KEY;
    bailey_vault_close(vault);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    EXPECT(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, WORKERS) == 0);
    EXPECT(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);

    pid_t clients = fork();
    pthread_t threads[WORKERS];
    for (int index = 0; index < WORKERS; index++)
        EXPECT(pthread_create(&threads[index], NULL, clients ? serve : ask, NULL) == 0);
    for (int index = 0; index < WORKERS; index++)
        pthread_join(threads[index], NULL);
    EXPECT(!clients || status_of(clients) == 0);
}
