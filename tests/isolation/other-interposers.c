// A library with its own open and sigaction still gets the calls, whether it comes before libbailey or after.
// RUN: %plain -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %bailey-cc %s -o %t.before && LD_PRELOAD=%t.so %aborts %t.before | FileCheck %s
// RUN: %bailey-cc %s -Wl,--no-as-needed %t.so -o %t.after && %aborts %t.after | FileCheck %s
// CHECK: library opens /proc/self/mem
// CHECK-NEXT: Permission denied
// CHECK-NEXT: library sets signal 10
// CHECK-NEXT: bailey: vault: write to a closed vault in overwrite
#define _GNU_SOURCE
#include <bailey/vault.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#ifdef LIBRARY

int open(const char *path, int flags, ...) {
    if (strstr(path, "mem"))
        fprintf(stderr, "library opens %s\n", path);
    return ((__typeof__(open) *)dlsym(RTLD_NEXT, "open"))(path, flags, 0600);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (number == SIGUSR1)
        fprintf(stderr, "library sets signal %d\n", number);
    return ((__typeof__(sigaction) *)dlsym(RTLD_NEXT, "sigaction"))(number, action, old);
}

#else

static volatile char *secret;

static void overwrite(int number) {
    *secret = 1;
}

int main(void) {
    secret = bailey_vault_open(bailey_vault_create(1, 0));
    if (open("/proc/self/mem", O_RDWR) < 0)
        perror("open");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = overwrite}, NULL);
    raise(SIGUSR1);
}

#endif
