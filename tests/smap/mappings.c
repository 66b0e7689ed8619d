// The guest's address space follows the process's. It all holds outside the virtual machine too.
// RUN: %bailey-cc -O1 %s -o %t && %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t
#include "Inputs/faults.h"

#include <sys/resource.h>
#include <sys/shm.h>

typedef volatile char *memory;

static memory fresh(size_t size) {
    void *pages = mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0);
    EXPECT(pages != MAP_FAILED);
    return memset(pages, 1, size);
}

static void protections(void) {
    memory pages = fresh(3 * PAGE), middle = pages + PAGE;
    EXPECT(mprotect((void *)middle, PAGE, PROT_READ) == 0 && *middle == 1);
    EXPECT_FAULT(SIGSEGV, SEGV_ACCERR, middle + 5, middle[5] = 2);
    pages[0] = pages[2 * PAGE] = 2;
    EXPECT(mprotect((void *)middle, PAGE, PROT_NONE) == 0);
    EXPECT_FAULT(SIGSEGV, SEGV_ACCERR, middle, (void)*middle);
    EXPECT(munmap((void *)middle, PAGE) == 0);
    EXPECT_FAULT(SIGSEGV, SEGV_MAPERR, middle, (void)*middle);
    // It stops at the hole, and what came before stays changed.
    EXPECT(mprotect((void *)pages, 3 * PAGE, PROT_READ) == -1 && errno == ENOMEM);
    EXPECT_FAULT(SIGSEGV, SEGV_ACCERR, pages, *pages = 3);
    pages[2 * PAGE] = 3;
    EXPECT(mmap((void *)pages, 3 * PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0) == pages && !*pages && !*middle);
    EXPECT_FAULT(SIGSEGV, SEGV_ACCERR, pages, __asm__ volatile("call *%0" : : "r"(pages)));
    EXPECT_FAULT(SIGSEGV, SEGV_MAPERR, 8, *(memory)8 = 1);
}

static void moves(void) {
    memory old = fresh(PAGE), place = fresh(2 * PAGE);
    *old = 7;
    EXPECT(mremap((void *)old, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place);
    EXPECT(*place == 7 && place[PAGE] == 0);
    EXPECT_FAULT(SIGSEGV, SEGV_MAPERR, old, (void)*old);
    EXPECT(madvise((void *)place, PAGE, MADV_DONTNEED) == 0 && *place == 0);

    memory top = (char *)sbrk(3 * PAGE) + (2 * PAGE);
    *top = 1;
    sbrk(-3 * PAGE);
    EXPECT_FAULT(SIGSEGV, SEGV_MAPERR, top, *top = 1);

    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    memory first = shmat(segment, NULL, 0), second = shmat(segment, NULL, SHM_RDONLY);
    shmctl(segment, IPC_RMID, NULL);
    *first = 9;
    EXPECT(shmdt((void *)first) == 0 && *second == 9);
    EXPECT_FAULT(SIGSEGV, SEGV_MAPERR, first, (void)*first);
    EXPECT_FAULT(SIGSEGV, SEGV_ACCERR, second, *second = 1);
}

static void end_of_file(void) {
    int file = memfd_create("short", 0);
    EXPECT(write(file, "x", 1) == 1);
    memory pages = mmap(NULL, 2 * PAGE, WRITABLE, MAP_SHARED, file, 0);
    EXPECT(*pages == 'x');
    EXPECT_FAULT(SIGBUS, BUS_ADRERR, pages + PAGE + 3, (void)pages[PAGE + 3]);
    EXPECT(ftruncate(file, 2 * PAGE) == 0 && pages[PAGE + 3] == 0);
}

__attribute__((noinline, optnone)) static long descend(long depth) {
    volatile char frame[1000];
    frame[0] = 1;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static void stack_growth(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    EXPECT(setrlimit(RLIMIT_STACK, &(struct rlimit){2 << 20, limit.rlim_max}) == 0);
    EXPECT(descend(1500) == 1500);
    EXPECT(SIGNAL_FROM(descend(5000)) == SIGSEGV);
}

static volatile bool has_started;

static void *write_until_stopped(void *page) {
    if (SIGNAL_FROM(for (;;) has_started = *(memory)page = 1) == SIGSEGV)
        return last_fault.si_addr;
    return NULL;
}

static void another_threads_change(void) {
    void *page = (void *)fresh(PAGE), *stopped_at = NULL;
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, write_until_stopped, page) == 0);
    while (!has_started)
        usleep(1000);
    EXPECT(mprotect(page, PAGE, PROT_READ) == 0 && pthread_join(thread, &stopped_at) == 0 && stopped_at == page);
}

int main(void) {
    expect_ring_of_options();
    catch_faults();
    protections();
    moves();
    end_of_file();
    stack_growth();
    another_threads_change();
}
