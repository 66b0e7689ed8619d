// MADV_DONTNEED leaves callbacks and checked data in shared memory, however it was mapped, and in a private mapping of
// a file that has them. Beside those, in the same call, anonymous memory reads as zero and its records go back.
// RUN: %same-as-plain -pthread --foreign-library=ATTACHER
#include "memory_use.h"
#include <bailey/data.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum { PAGE = 4096, PART = 5 * PAGE, ARENA = 32 << 20, READ_WRITE = PROT_READ | PROT_WRITE };

void *attach(void *place);

#ifdef ATTACHER

void *attach(void *place) {
    int segment = shmget(IPC_PRIVATE, PART, 0600);
    void *start = shmat(segment, place, SHM_REMAP);
    shmctl(segment, IPC_RMID, NULL);
    return start;
}

#else

struct page {
    struct job job;
    BAILEY_CHECKED int level;
};

static void fill(char *start, size_t size, int seed) {
    for (size_t done = 0; done < size; done += PAGE) {
        init_job(&((struct page *)(start + done))->job, seed + (int)(done / PAGE));
        ((struct page *)(start + done))->level = seed;
    }
}

static void show(const char *kind, const char *start) {
    for (const char *at = start; at < start + PART; at += PAGE) {
        const struct page *page = (const struct page *)at;
        printf("%s: %d %d\n", kind, page->job.run ? run_job(&page->job) : 0, page->level);
    }
}

static void map_unseen(char *place, int flags, int file) {
    REQUIRE(syscall(SYS_mmap, place, (long)PART, READ_WRITE, flags | MAP_FIXED, file, 0L) == (long)place);
}

static void *discard_all_kinds(void *unused) {
    size_t size = ARENA + (6 * (size_t)PART);
    char *shared = mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *between = shared + PART, *segment = between + PART, *saved = segment + PART, *unsaved = saved + PART;
    char *arena = unsaved + PART, *listed = arena + ARENA;
    int file = memfd_create("saved", 0), empty = memfd_create("unsaved", 0);
    REQUIRE(shared != MAP_FAILED && ftruncate(file, PART) == 0 && ftruncate(empty, PART) == 0);
    map_unseen(shared, MAP_SHARED | MAP_ANONYMOUS, -1);
    REQUIRE(attach(segment) == segment);
    map_unseen(saved, MAP_PRIVATE, file);
    map_unseen(unsaved, MAP_PRIVATE, empty);
    REQUIRE(mmap(listed, PART, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == listed);

    long before = resident_kib();
    fill(shared, size, 1);
    REQUIRE(write(file, saved, PART) == PART);
    REQUIRE(madvise(shared, size, MADV_DONTNEED) == 0);
    // Keeping them would take over 70,000 KiB.
    REQUIRE(resident_kib() - before < 3072);
    for (int round = 0; round < 2; round++) {
        show("shared", shared);
        show("between", between);
        show("segment", segment);
        show("saved", saved);
        show("unsaved", unsaved);
        show("arena", arena);
        show("listed", listed);
        for (char *page = shared; page < arena; page += PAGE)
            REQUIRE(madvise(page, PAGE, MADV_DONTNEED) == 0);
    }

    // The advice is taken on both sides of a hole.
    fill(arena, PART, 2);
    REQUIRE(munmap(unsaved, PART) == 0 && madvise(saved, 3 * (size_t)PART, MADV_DONTNEED) != 0);
    show("past a hole", arena);
    return unused;
}

int main(void) {
    pthread_t thread;
    discard_all_kinds(NULL);
    REQUIRE(pthread_create(&thread, NULL, discard_all_kinds, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}

#endif
