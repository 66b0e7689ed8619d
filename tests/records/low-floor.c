// With no vault, domain or monitor, passing a call on to libc takes only a few instructions more than calling it.
// RUN: %plain -O2 -I%support %s -o %t.plain && %t.plain > %t.counts
// RUN: %bailey-cc -O2 -fbailey-returns=split -I%support %s -o %t && %t >> %t.counts
// RUN: awk '$1 in plain { print $1, $2 - plain[$1], $2 - plain[$1] <= $3 ? "is within" : "passes", $3 } \
// RUN:      { plain[$1] = $2 }' %t.counts | FileCheck %s --implicit-check-not=passes
// UNSUPPORTED: guard, monitored
// CHECK-COUNT-5: is within
#include "single_step.h"
#include <pthread.h>
#include <sys/mman.h>

static struct {
    struct job job;
    char from[64], to[64];
} beside_a_slot;
static pthread_mutex_t lock;
static void *volatile block;
static volatile size_t size = 24;

static void lock_and_unlock(void) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}

static void read_nothing(void) {
    REQUIRE(read(-1, NULL, 0) < 0);
}

static void allocate(void) {
    block = malloc(size);
    free(block);
}

static void copy(void) {
    memcpy(beside_a_slot.to, beside_a_slot.from, size);
}

static void map_and_unmap(void) {
    REQUIRE(munmap(mmap((void *)0x600000000000, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size) == 0);
}

// Each line ends with how many more instructions the hardened build may run.
int main(void) {
    init_job(&beside_a_slot.job, 0);
    printf("mutex %ld 20\n", count_steps(lock_and_unlock).all);
    printf("read %ld 12\n", count_steps(read_nothing).all);
    printf("malloc-and-free %ld 75\n", count_steps(allocate).all);
    printf("memcpy %ld 60\n", count_steps(copy).all);
    printf("mmap-and-munmap %ld 600\n", count_steps(map_and_unmap).all);
    return 0;
}
