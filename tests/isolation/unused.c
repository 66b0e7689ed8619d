// A program that makes no vault keeps its own handlers in the kernel, and may do all that vaults rule out.
// The gate refuses /proc/self/mem to every hardened process.
// UNSUPPORTED: monitored
// RUN: %same-as-plain
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void ignore(int number) {}

int main(void) {
    signal(SIGUSR1, ignore);
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strstr(line, "SigCgt"))
            fputs(line, stdout);

    char *zone = mmap((void *)0x400000000000, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    *zone = 1;
    printf("%p %d\n", zone, munmap(zone, 4096));
    return open("/proc/self/mem", O_RDWR) < 0;
}
