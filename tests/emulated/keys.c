// The emulated keys really stop a write, and the other guest really has none.
// RUN: %plain %s -o %t
// RUN: not --crash %in-guest %t | FileCheck %s
// RUN: not --crash %on-keys %t | FileCheck %s
// RUN: %emulator --without-keys -- %t | FileCheck %s --check-prefix=NONE
// CHECK: written while open
// CHECK-NEXT: stopped by the key
// NONE: no keys

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void on_fault(int number, siginfo_t *fault, void *context) {
    (void)number, (void)context;
    static const char message[] = "stopped by the key\n";
    if (fault->si_code == SEGV_PKUERR)
        write(STDOUT_FILENO, message, sizeof message - 1);
}

int main(void) {
    setbuf(stdout, NULL);
    int key = pkey_alloc(0, 0);
    if (key < 0) {
        puts("no keys");
        return 0;
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND}, NULL);
    char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pkey_mprotect(page, 4096, PROT_READ | PROT_WRITE, key) != 0)
        return 1;
    *(volatile char *)page = 1;
    puts("written while open");
    pkey_set(key, PKEY_DISABLE_WRITE);
    *(volatile char *)page = 2;
    puts("written while closed");
    return 0;
}
