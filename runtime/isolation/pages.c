/* pages: mprotect. A region is open to the whole process while any thread has it open. */
#include <sys/mman.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "isolation/mechanism.h"

static int protect(struct region HIDDEN *region) {
    int protection = region->openers ? PROT_READ | PROT_WRITE : PROT_NONE;
    return (int)-KERNEL_CALL(SYS_mprotect, region->start, region->size, protection);
}

static void count_opener(struct region HIDDEN *region, int change) {
    lock_word(&region->lock);
    bool was_open = region->openers;
    region->openers += change;
    if (was_open != (region->openers != 0) && protect(region) != 0)
        fatal("cannot open or close a vault: mprotect failed; raise the memory limits, or allow that system call");
    unlock_word(&region->lock);
}

static int open_pages(struct region HIDDEN *region) {
    count_opener(region, 1);
    return 0;
}

static void close_pages(struct region HIDDEN *region) {
    count_opener(region, -1);
}

const struct mechanism pages_mechanism = {
    .protect = protect, .open = open_pages, .close = close_pages, .is_process_wide = true};
