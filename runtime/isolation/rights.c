/* Opening and closing regions. A right is the entry in a thread's block that says that it has a region open.
 *
 * A signal may arrive between any two steps here. The dispatcher puts the rights back word for word after the handler.
 * A right is added before the mechanism opens the region, and removed after it closes it. So signals need be blocked
 * only where that changes the pages. */
#include "isolation/rights.h"

#include <errno.h>

#include "base/fatal.h"
#include "isolation/mechanism.h"
#include "isolation/pkey.h"

#define NO_RIGHTS HIDDEN_AT(struct rights, 0)
#define IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

static inline bool changes_pages(region_id id) {
    const struct region HIDDEN *region = region_slot(id);
    return region->mechanism == MECHANISM_PKEY ? !region->quick_key : mechanism_of(region)->is_process_wide;
}

static inline int add_right(struct rights HIDDEN *rights, size_t index, region_id id) {
    struct region HIDDEN *region = region_slot(id);
    if (index == rights->used)
        rights->used = index + 1;
    IN_ORDER();
    rights->open[index] = id + ONE_OPEN;
    IN_ORDER();
    int error = mechanism_of(region)->open ? mechanism_of(region)->open(region) : 0;
    if (UNLIKELY(error))
        rights->open[index] = 0;
    return error;
}

static inline void remove_right(struct rights HIDDEN *rights, size_t index) {
    region_id id = right_region(rights->open[index]);
    struct region HIDDEN *region = region_slot(id);
    if (id && region->id == id && mechanism_of(region)->close)
        mechanism_of(region)->close(region);
    IN_ORDER();
    rights->open[index] = 0;
    IN_ORDER();
    size_t used = rights->used;
    while (used && !rights->open[used - 1])
        used--;
    rights->used = used;
}

static __attribute__((noinline)) int add_right_undisturbed(struct rights HIDDEN *rights, size_t index, region_id id) {
    uint64_t mask = block_all_signals();
    int error = add_right(rights, index, id);
    restore_signals(mask);
    return error;
}

static __attribute__((noinline)) int remove_right_undisturbed(struct rights HIDDEN *rights, size_t index) {
    uint64_t mask = block_all_signals();
    remove_right(rights, index);
    restore_signals(mask);
    return 0;
}

static __attribute__((noinline)) int open_in_general(region_id id) {
    struct thread_block HIDDEN *thread = current_thread();
    if (UNLIKELY(thread == NO_THREAD))
        thread = claim_thread_block();
    if (UNLIKELY(thread == NO_THREAD))
        return EAGAIN;
    struct rights HIDDEN *rights = &thread->rights;
    size_t index = find_right(rights, id);
    if (index < rights->used) {
        if (rights->open[index] + ONE_OPEN < ONE_OPEN)
            return EOVERFLOW;
        rights->open[index] += ONE_OPEN;
        return 0;
    }
    index = find_right(rights, 0);
    if (index == OPEN_LIMIT)
        return EMFILE;
    return changes_pages(id) ? add_right_undisturbed(rights, index, id) : add_right(rights, index, id);
}

static __attribute__((noinline)) int close_in_general(region_id id) {
    struct thread_block HIDDEN *thread = current_thread();
    if (UNLIKELY(thread == NO_THREAD))
        return EINVAL;
    struct rights HIDDEN *rights = &thread->rights;
    size_t index = find_right(rights, id);
    /* After a longjmp out of a handler, the program cannot know that its regions were closed for it. */
    if (UNLIKELY(index == rights->used))
        return thread->unreturned_handlers ? 0 : EINVAL;
    if (rights->open[index] >= 2 * ONE_OPEN)
        rights->open[index] -= ONE_OPEN;
    else if (changes_pages(id))
        return remove_right_undisturbed(rights, index);
    else
        remove_right(rights, index);
    return 0;
}

/* A thread usually has one region open at a time, and that needs no search. */
int region_open(region_id id) {
    HIDDEN_WRITING;
    struct thread_block HIDDEN *thread = current_thread();
    if (UNLIKELY(thread == NO_THREAD || thread->rights.used || changes_pages(id)))
        return open_in_general(id);
    return add_right(&thread->rights, 0, id);
}

int region_close(region_id id) {
    HIDDEN_WRITING;
    struct thread_block HIDDEN *thread = current_thread();
    if (UNLIKELY(thread == NO_THREAD || thread->rights.open[0] != id + ONE_OPEN || changes_pages(id)))
        return close_in_general(id);
    remove_right(&thread->rights, 0);
    return 0;
}

void rights_close_all(struct thread_block HIDDEN *thread) {
    while (thread->rights.used)
        remove_right(&thread->rights, thread->rights.used - 1);
}

void rights_revoke(region_id id) {
    struct thread_block HIDDEN *thread = current_thread();
    if (has_right(thread, id))
        remove_right(&thread->rights, find_right(&thread->rights, id));
}

static struct rights HIDDEN *suspended_for(struct thread_block HIDDEN *thread, uintptr_t signal_frame) {
    for (size_t index = 0; thread->unreturned_handlers && index < SUSPENDED_LIMIT; index++)
        if (thread->suspended[index].signal_frame == signal_frame)
            return &thread->suspended[index];
    return NO_RIGHTS;
}

/* Closes everything for a handler, and saves the rights under the address of its signal frame. If the handler never
 * returns, all stays closed. Nothing says when one has been left by longjmp, so the saved rights go in a ring that
 * overwrites the oldest. */
static void suspend_rights(uintptr_t signal_frame) {
    struct thread_block HIDDEN *thread = current_thread();
    if (thread == NO_THREAD)
        return;
    HIDDEN_WRITING;
    struct rights HIDDEN *abandoned = suspended_for(thread, signal_frame);
    if (abandoned != NO_RIGHTS)
        abandoned->signal_frame = 0;
    if (!thread->rights.used)
        return;
    uint64_t mask = block_all_signals();
    struct rights HIDDEN *saved = &thread->suspended[thread->next_suspended];
    thread->next_suspended = (thread->next_suspended + 1) % SUSPENDED_LIMIT;
    thread->unreturned_handlers++;
    saved->signal_frame = signal_frame;
    saved->used = thread->rights.used;
    for (size_t index = 0; index < saved->used; index++)
        saved->open[index] = thread->rights.open[index];
    rights_close_all(thread);
    restore_signals(mask);
}

static void restore_suspended(struct thread_block HIDDEN *thread, struct rights HIDDEN *saved) {
    thread->rights.used = saved->used;
    for (size_t index = 0; index < saved->used; index++) {
        region_id id = right_region(saved->open[index]);
        if (!region_is_live(id))
            continue;
        /* With no key to be had the right stays, so that it can be closed. */
        add_right(&thread->rights, index, id);
        thread->rights.open[index] = saved->open[index];
    }
    saved->signal_frame = 0;
    thread->next_suspended = saved - thread->suspended;
    thread->unreturned_handlers--;
}

static void resume_rights(uintptr_t signal_frame) {
    struct thread_block HIDDEN *thread = current_thread();
    if (thread == NO_THREAD || (!thread->rights.used && suspended_for(thread, signal_frame) == NO_RIGHTS))
        return;
    HIDDEN_WRITING;
    uint64_t mask = block_all_signals();
    rights_close_all(thread);
    struct rights HIDDEN *saved = suspended_for(thread, signal_frame);
    if (saved != NO_RIGHTS)
        restore_suspended(thread, saved);
    restore_signals(mask);
}

struct keys_on_entry isolation_suspend(const ucontext_t *frame) {
    struct keys_on_entry keys = pkey_note_frame(frame);
    suspend_rights((uintptr_t)frame);
    return keys;
}

void isolation_resume(ucontext_t *frame, struct keys_on_entry on_entry, uintptr_t handler) {
    resume_rights((uintptr_t)frame);
    pkey_check_frame(frame, on_entry, handler);
}

static void switch_inherited(bool open) {
    const struct thread_block HIDDEN *thread = current_thread();
    for (size_t index = 0; thread != NO_THREAD && index < thread->rights.used; index++) {
        region_id id = right_region(thread->rights.open[index]);
        const struct mechanism *mechanism = region_is_live(id) ? mechanism_of(region_slot(id)) : NULL;
        if (mechanism && mechanism->is_inherited && open)
            mechanism->open(region_slot(id));
        else if (mechanism && mechanism->is_inherited)
            mechanism->close(region_slot(id));
    }
}

void isolation_withhold_rights(void) {
    switch_inherited(false);
}

void isolation_restore_rights(void) {
    switch_inherited(true);
}
