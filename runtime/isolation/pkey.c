/* Protection keys: who may take one, and signal frames. The kernel reloads PKRU from the frame when a handler returns,
 * so a stray write to the stack could otherwise open any key. */
#include "isolation/pkey.h"

#include <cpuid.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/platform/x86.h>

#include "base/kernel.h"
#include "isolation/shared_keys.h"
#include "isolation/threads.h"
#include "process/report.h"

#define PKRU_COMPONENT 9
#define PKRU_FEATURE ((uint64_t)1 << PKRU_COMPONENT)

const char *pkey_obstacle(void) {
    if (runs_under_smap())
        return "cannot be used together with smap; use auto";
    if (!CPU_FEATURE_PRESENT(OSPKE))
        return "needs protection keys, which this processor lacks; use auto, or build with -fbailey-guard instead";
    if (summary()->region_keys || summary()->record_keys || summary()->domain_keys)
        return NULL;
    long key = KERNEL_CALL(SYS_pkey_alloc, 0, PKEY_DISABLE_ACCESS);
    if (key >= 0)
        KERNEL_CALL(SYS_pkey_free, key);
    return key >= 0 || key == -ENOSPC ? NULL : "needs the system call pkey_alloc, which is blocked; use auto";
}

static unsigned offset_of(unsigned component) {
    unsigned size = 0, offset = 0, unused = 0;
    __cpuid_count(XSAVE_LEAF, component, size, offset, unused, unused);
    return offset;
}

static int allocate_key(unsigned disabled) {
    if (!summary()->frame_pkru_offset)
        summary()->frame_pkru_offset = offset_of(PKRU_COMPONENT);
    return (int)KERNEL_CALL(SYS_pkey_alloc, 0, disabled);
}

int allocate_free_key(void) {
    return allocate_key(PKEY_DISABLE_ACCESS);
}

int allocate_closed_key(void) {
    int key = allocate_free_key();
    /* Sealed domains that have some keys already can take turns with those. */
    return key == -ENOSPC ? take_back_borrowed_key(count_keys(summary()->sealed_keys) < 2) : key;
}

static int keys_held_by(enum key_user user) {
    const uint32_t held[KEY_USERS] = {summary()->region_keys, summary()->domain_keys & ~summary()->sealed_keys,
                                      summary()->sealed_keys};
    return count_keys(held[user]);
}

/* The most that a user may hold, if the others keep what they have or were promised, and regions count as so many. */
static int limit_of(enum key_user user, int region_keys) {
    static const int promised[KEY_USERS] = {2, 5, 3};
    int left = KEY_COUNT - 1 - count_keys(summary()->record_keys);
    for (enum key_user each = 0; each < KEY_USERS; each++) {
        int held = each == KEYS_FOR_REGIONS ? region_keys : keys_held_by(each);
        if (each != user)
            left -= held > promised[each] ? held : promised[each];
    }
    return left;
}

int borrowed_keys(void) {
    int excess = keys_held_by(KEYS_FOR_REGIONS) - limit_of(KEYS_FOR_REGIONS, 0);
    return excess > 0 ? excess : 0;
}

bool may_take_key(enum key_user user) {
    return keys_held_by(user) < limit_of(user, keys_held_by(KEYS_FOR_REGIONS) - borrowed_keys());
}

int isolation_claim_records_key(unsigned disabled) {
    uint64_t mask = lock_tables();
    int key = allocate_key(disabled);
    if (key >= 0)
        summary()->record_keys |= key_bits(key);
    unlock_tables(mask);
    return key;
}

/* NULL if the kernel would not load the image's PKRU as it stands. */
static struct _xstate *extended_state(const ucontext_t *frame) {
    uint32_t offset = summary()->frame_pkru_offset;
    char *image = offset && frame ? (char *)frame->uc_mcontext.fpregs : NULL;
    if (!image)
        return NULL;
    const struct _fpx_sw_bytes *layout = (const void *)(image + SOFTWARE_BYTES_OFFSET);
    bool is_whole = layout->magic1 == FP_XSTATE_MAGIC1 && (layout->xstate_bv & PKRU_FEATURE) &&
                    layout->xstate_size >= offset + sizeof(uint32_t) && layout->xstate_size <= layout->extended_size &&
                    *(const uint32_t *)(image + layout->xstate_size) == FP_XSTATE_MAGIC2;
    return is_whole ? (struct _xstate *)image : NULL;
}

static uint32_t *saved_pkru(struct _xstate *state) {
    return (uint32_t *)((char *)state + summary()->frame_pkru_offset);
}

const void *component_in_frame(const ucontext_t *frame, unsigned component) {
    const struct _xstate *state = extended_state(frame);
    return state && (state->xstate_hdr.xstate_bv >> component & 1) ? (const char *)state + offset_of(component) : NULL;
}

uint32_t pkru_in_frame(const ucontext_t *frame) {
    struct _xstate *state = extended_state(frame);
    return state && (state->xstate_hdr.xstate_bv & PKRU_FEATURE) ? *saved_pkru(state) : 0;
}

bool set_pkru_in_frame(ucontext_t *frame, uint32_t value) {
    struct _xstate *state = extended_state(frame);
    if (!state)
        return false;
    state->xstate_hdr.xstate_bv |= PKRU_FEATURE;
    *saved_pkru(state) = value;
    return true;
}

static uint32_t keys_open_by_right(void) {
    const struct thread_block HIDDEN *thread = current_thread();
    uint32_t keys = 0;
    for (size_t index = 0; thread != NO_THREAD && index < thread->rights.used; index++) {
        region_id id = right_region(thread->rights.open[index]);
        if (region_is_live(id) && region_slot(id)->key)
            keys |= key_bits(region_slot(id)->key);
    }
    return keys;
}

struct keys_on_entry pkey_note_frame(const ucontext_t *frame) {
    return (struct keys_on_entry){pkru_in_frame(frame), keys_open_by_right()};
}

void pkey_check_frame(ucontext_t *frame, struct keys_on_entry on_entry, uintptr_t handler) {
    /* There is no frame if another handler has called ours as a function. */
    if (!summary()->frame_pkru_offset || !frame)
        return;
    /* A region may have been destroyed while the handler ran. Its key must stay closed: the next region may get it. */
    uint32_t closed = (summary()->region_keys | on_entry.open_by_right) & ~keys_open_by_right() & ACCESS_DISABLED_BITS;
    uint32_t now = pkru_in_frame(frame);
    bool is_forged = on_entry.pkru & ~now &
                     (closed | summary()->record_keys | summary()->sealed_keys | (has_domains() ? key_bits(0) : 0));
    if (is_forged || ((closed & ~now) && !set_pkru_in_frame(frame, now | closed)))
        report_breach(&(struct breach){
            .kind = "vault", .problem = "signal frame changed to open a protection key", .instruction = handler});
}

/* A handler starts with our keys closed. libc's handler for cancellation never returns, so the thread's clean-ups run
 * without keys that they have a right to. */
bool pkey_repair_frame(ucontext_t *frame, uintptr_t address) {
    const struct region HIDDEN *region = region_touching(address, 1);
    if (region == NO_REGION || !region->key || !has_right(current_thread(), region->id))
        return false;
    uint32_t now = pkru_in_frame(frame);
    return (now & key_bits(region->key)) && set_pkru_in_frame(frame, now & ~key_bits(region->key));
}

/* For a handler that was set with no stand-in, and whose inline checks find the records closed. */
bool pkey_let_frame_read_records(ucontext_t *frame, unsigned key) {
    uint32_t now = pkru_in_frame(frame);
    return key && key == hidden_fixed()->records_key && (now & key_bits(key) & ACCESS_DISABLED_BITS) &&
           set_pkru_in_frame(frame, (now & ~key_bits(key)) | (key_bits(key) & WRITE_DISABLED_BITS));
}
