// A lookup runs outside its domain. A deadline or a cancellation that comes meanwhile still ends the call.
// RUN: mkdir -p %t.dir && %plain -shared -fPIC %S/Inputs/slow-nss.c -o %t.dir/libnss_slow.so.2
// RUN: %bailey-cc -O2 -fbailey-guard %s -o %t
// RUN: env LD_LIBRARY_PATH=%t.dir BAILEY_OPTIONS=domains=guard %t | FileCheck %s
// RUN: %on-keys env LD_LIBRARY_PATH=%t.dir BAILEY_OPTIONS=domains=pkey %t | FileCheck %s
// CHECK-COUNT-3: outside: waited
// CHECK-COUNT-3: deadline: 1, cancelled: 1
#include <bailey/domain.h>
#include <netdb.h>
#include <nss.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

static long find_address(void *unused) {
    struct addrinfo hints = {.ai_family = AF_INET}, *found = NULL;
    return getaddrinfo("slow", NULL, &hints, &found) != EAI_NONAME;
}

static long find_name(void *unused) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    char host[100];
    return getnameinfo((struct sockaddr *)&address, sizeof address, host, sizeof host, NULL, 0, NI_NAMEREQD) == 0;
}

static long find_user(void *unused) {
    return getpwnam("root") != NULL;
}

static long (*const lookups[])(void *) = {find_address, find_name, find_user};
static long (*look_up)(void *);

static long repeat_lookup(void *unused) {
    for (;;)
        look_up(NULL);
}

static void *repeat_in_domain(void *domain) {
    bailey_domain_call(domain, repeat_lookup, NULL, NULL);
    pthread_testcancel();
    return NULL;
}

static int misses_deadline(void) {
    bailey_domain_options options = {.size = sizeof options, .deadline_us = 20000};
    bailey_domain *domain = bailey_domain_create(&options);
    bailey_domain_fault fault = {.size = sizeof fault};
    return bailey_domain_call(domain, look_up, NULL, NULL) == BAILEY_ROLLED_BACK &&
           bailey_domain_last_fault(domain, &fault) == BAILEY_OK && fault.cause == BAILEY_FAULT_DEADLINE;
}

static int can_be_cancelled(void) {
    pthread_t thread = 0;
    void *result = NULL;
    pthread_create(&thread, NULL, repeat_in_domain, bailey_domain_create(NULL));
    usleep(50000);
    return pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED;
}

int main(void) {
    alarm(60);
    setvbuf(stdout, NULL, _IONBF, 0);
    if (__nss_configure_lookup("hosts", "slow") || __nss_configure_lookup("passwd", "slow"))
        return 1;
    for (int index = 0; index < 3; index++) {
        printf("outside: ");
        if (lookups[index](NULL))
            return 1;
    }
    for (int index = 0; index < 3; index++) {
        look_up = lookups[index];
        int is_late = misses_deadline();
        printf("deadline: %d, cancelled: %d\n", is_late, can_be_cancelled());
    }
}
