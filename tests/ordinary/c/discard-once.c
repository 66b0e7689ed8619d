// MADV_DONTNEED empties a page once, and none beyond a mapping that refuses it, whatever callbacks the pages held.
// RUN: %same-as-plain -pthread
#include "ordinary.h"
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define PAGE ((size_t)4096)
enum { ROUNDS = 2000, PAGES = 16 };

static char *pages;
static atomic_int armed, refilled;

static struct job *job_at(size_t page) {
    return (struct job *)(pages + (page * PAGE));
}

static volatile long *flag(void) {
    return (volatile long *)(pages + (PAGE / 2));
}

static void *refill_when_empty(void *unused) {
    for (int round = 1; round <= ROUNDS; round++) {
        while (armed != round || *flag())
            sched_yield();
        *flag() = 2;
        job_at(0)->run = twice;
        refilled = round;
    }
    return unused;
}

static void race_with_a_writer(void) {
    pthread_t writer;
    REQUIRE(pthread_create(&writer, NULL, refill_when_empty, NULL) == 0);
    for (int round = 1; round <= ROUNDS; round++) {
        for (size_t page = 0; page < PAGES; page++)
            job_at(page)->run = twice;
        *flag() = 1;
        armed = round;
        REQUIRE(madvise(pages, PAGES * PAGE, MADV_DONTNEED) == 0);
        while (refilled != round)
            sched_yield();
        REQUIRE(*flag() == 2 && job_at(0)->run(1) == 2);
    }
    REQUIRE(pthread_join(writer, NULL) == 0);
}

static void stop_at_a_locked_page(void) {
    for (size_t page = 0; page < PAGES; page++)
        job_at(page)->run = twice;
    REQUIRE(mlock(job_at(3), PAGE) == 0 && madvise(pages, PAGES * PAGE, MADV_DONTNEED) != 0 && errno == EINVAL);
    // This would drop any page that had been left free to be emptied later.
    madvise(job_at(4), (PAGES - 4) * PAGE, MADV_PAGEOUT);
    for (size_t page = 0; page < PAGES; page++)
        REQUIRE(page < 3 ? !job_at(page)->run : job_at(page)->run(1) == 2);
    REQUIRE(munmap(job_at(3), PAGE) == 0 && madvise(pages, PAGES * PAGE, MADV_DONTNEED) != 0 && errno == ENOMEM);
    REQUIRE(!job_at(PAGES - 1)->run);
}

int main(void) {
    pages = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    race_with_a_writer();
    stop_at_a_locked_page();
    puts("each page was emptied once");
    return 0;
}
