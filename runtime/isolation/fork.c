/* Gives the child of a fork its own copy of every region, and locks regions again where the kernel has unlocked them.
 * The tables stay locked across the fork. */
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "isolation/mechanism.h"
#include "isolation/placement.h"
#include "isolation/shared_keys.h"
#include "isolation/threads.h"

static void for_each_region(void (*action)(struct region HIDDEN *)) {
    for (size_t index = 0; isolation_is_active() && tables()->has_had_regions && index < REGION_LIMIT; index++)
        if (tables()->regions[index].id)
            action(&tables()->regions[index]);
}

/* A view needs shared pages, which fork does not copy. So the parent copies them before the fork, while the contents
 * are still what the child should get. */
static void copy_for_child(struct region HIDDEN *region) {
    long pages = region->view ? new_shared_pages(region->size) : 0;
    if (pages <= 0)
        return;
    uintptr_t to = pages, from = region->view, count = region->size;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    KERNEL_CALL(SYS_mprotect, pages, region->size, PROT_READ);
    region->copy_for_child = pages;
}

static void drop_copy(struct region HIDDEN *region) {
    if (region->copy_for_child)
        KERNEL_CALL(SYS_munmap, region->copy_for_child, region->size);
    region->copy_for_child = 0;
}

static void settle_in_child(struct region HIDDEN *region) {
    const struct mechanism *mechanism = mechanism_of(region);
    region->lock = 0;
    region->openers = has_right(current_thread(), region->id);
    bool failed = region->view && (!region->copy_for_child || map_viewed_pages(region, region->copy_for_child));
    region->copy_for_child = 0;
    /* A child inherits no locks. */
    failed = failed || (region->is_locked && lock_pages(region, region->view));
    if (failed || ((region->view || mechanism->is_process_wide) && mechanism->protect && mechanism->protect(region)))
        fatal("cannot give the child of a fork its own copy of a vault: out of memory, or past `ulimit -l`");
    leave_lost_threads_key(region);
}

void isolation_before_fork(void) {
    bool active = isolation_is_active();
    /* With nothing protected, the lock only keeps another thread from being halfway through the first region. */
    if (!active && __libc_single_threaded)
        return;
    HIDDEN_WRITING;
    uint64_t mask = active ? block_all_signals() : 0;
    lock_word(&summary()->lock);
    if (isolation_is_active())
        lock_word(&tables()->key_lock);
    summary()->locked_for_fork = true;
    summary()->blocked_for_fork = active;
    summary()->mask_before_fork = mask;
    for_each_region(copy_for_child);
}

static void finish(void) {
    bool blocked = summary()->blocked_for_fork;
    uint64_t mask = summary()->mask_before_fork;
    summary()->locked_for_fork = false;
    if (isolation_is_active())
        unlock_word(&tables()->key_lock);
    unlock_word(&summary()->lock);
    if (blocked)
        restore_signals(mask);
}

void isolation_in_parent(void) {
    if (!summary()->locked_for_fork)
        return;
    HIDDEN_WRITING;
    for_each_region(drop_copy);
    finish();
}

void isolation_in_child(void) {
    if (!summary()->locked_for_fork)
        return;
    HIDDEN_WRITING;
    forget_other_threads();
    for_each_region(settle_in_child);
    finish();
}

static void lock_again(struct region HIDDEN *region) {
    if (region->is_locked && lock_pages(region, false))
        fatal("cannot keep a vault locked in memory; raise `ulimit -l`");
}

void regions_lock_again(void) {
    if (!isolation_is_active())
        return;
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    for_each_region(lock_again);
    unlock_tables(mask);
}
