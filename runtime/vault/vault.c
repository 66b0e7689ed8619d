/* <bailey/vault.h>. A vault is a region, and its handle is the region's id: it points to nothing. */
#include <bailey/vault.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fatal.h"
#include "isolation/margins.h"
#include "isolation/threads.h"
#include "process/report.h"
#include "records/chunks.h"
#include "records/shared_memory.h"

/* Going on would leave a secret open, or in memory, while the program believes otherwise. */
static _Noreturn __attribute__((cold, noinline)) void report_misuse(const char *problem, uintptr_t return_address) {
    report_breach(&(struct breach){.kind = "vault", .problem = problem, .instruction = return_address - 1});
}

#define BAD_HANDLE "null, destroyed or forged handle"
#define OUT_OF_BOUNDS "write outside the bounds of a vault"
#define KNOWN_FLAGS (BAILEY_VAULT_READABLE | BAILEY_VAULT_PER_THREAD | BAILEY_VAULT_SWAPPABLE)

static inline region_id live_id(const bailey_vault *vault, uintptr_t caller) {
    hidden_enter();
    if (UNLIKELY(!region_is_live((region_id)vault)))
        report_misuse(BAD_HANDLE, caller);
    return (region_id)vault;
}

static __attribute__((cold, noinline)) void *fail(int error) {
    errno = error;
    return NULL;
}

/* For what errno alone would not explain. Each is said once. */
enum notice { CANNOT_LOCK, NO_KEY_AT_ALL, NO_KEY_FREE };

static __attribute__((cold)) void say(enum notice notice) {
    static const char *const lines[] = {
        "bailey: cannot lock a vault in memory; raise `ulimit -l`, or create it with BAILEY_VAULT_SWAPPABLE\n",
        "bailey: the program has taken every protection key, so an open vault is open to all of its threads\n",
        "bailey: cannot open a vault: other threads keep all the protection keys open; close vaults sooner\n"};
    HIDDEN_WRITING;
    if (!(__atomic_fetch_or(&summary()->notices, 1U << notice, __ATOMIC_RELAXED) & (1U << notice)))
        write_all(STDERR_FILENO, lines[notice], strlen(lines[notice]));
}

static int create_region(size_t size, unsigned flags, region_id *id) {
    unsigned kind =
        (flags & BAILEY_VAULT_READABLE ? REGION_WITH_VIEW : 0) | (flags & BAILEY_VAULT_SWAPPABLE ? 0 : REGION_LOCKED);
    bool per_thread = flags & BAILEY_VAULT_PER_THREAD;
    enum mechanism_kind named = hidden_state()->for_vaults;
    if (named != MECHANISM_AUTO)
        return per_thread && named == MECHANISM_PAGES ? ENOTSUP : region_create(named, size, kind, id);
    int error = region_create(MECHANISM_PKEY, size, kind, id);
    if (error != ENOTSUP && error != ENOSPC)
        return error;
    int second_error = region_create(per_thread ? MECHANISM_GUARD : MECHANISM_PAGES, size, kind, id);
    if (error == ENOSPC && !second_error && !per_thread)
        say(NO_KEY_AT_ALL);
    return second_error == ENOTSUP ? error : second_error;
}

EXPORT bailey_vault *bailey_vault_create(size_t size, unsigned flags) {
    hidden_enter();
    start_runtime();
    if (is_in_domain())
        return fail(EPERM);
    if (!size || size > BAILEY_VAULT_MAX_SIZE || (flags & ~KNOWN_FLAGS))
        return fail(EINVAL);
    region_id id = 0;
    int error = create_region(size, flags, &id);
    if (error == EAGAIN)
        say(CANNOT_LOCK);
    if (error)
        return fail(error);
    /* A pointer that is read through the view has its record at the vault's other address. So the view counts as shared
     * memory, where slots need none. */
    if (region_slot(id)->view)
        shared_memory_add(region_slot(id)->view, region_slot(id)->size);
    return (bailey_vault *)id;
}

EXPORT void *bailey_vault_open(bailey_vault *vault) {
    region_id id = live_id(vault, CALLER);
    int error = is_in_domain() ? EPERM : region_open(id);
    if (UNLIKELY(error == EAGAIN) && current_thread() != NO_THREAD)
        say(NO_KEY_FREE);
    return UNLIKELY(error) ? fail(error) : (void *)(region_slot(id)->start + region_slot(id)->lead);
}

EXPORT void bailey_vault_close(bailey_vault *vault) {
    region_id id = live_id(vault, CALLER);
    if (region_slot(id)->slack && !is_in_domain() && has_right(current_thread(), id) &&
        !slack_is_intact(region_slot(id)))
        report_misuse(OUT_OF_BOUNDS, CALLER);
    if (UNLIKELY(is_in_domain() || region_close(id)))
        report_misuse("close of a vault that this thread does not have open", CALLER);
}

EXPORT const void *bailey_vault_view(const bailey_vault *vault) {
    const struct region HIDDEN *region = region_slot(live_id(vault, CALLER));
    return region->view ? (const void *)(region->view + region->lead) : fail(EINVAL);
}

EXPORT const char *bailey_vault_mechanism(const bailey_vault *vault) {
    return mechanism_name(region_slot(live_id(vault, CALLER))->mechanism);
}

EXPORT void bailey_vault_destroy(bailey_vault *vault) {
    if (!vault)
        return;
    region_id id = live_id(vault, CALLER);
    if (is_in_domain())
        report_misuse("destruction of a vault from inside a domain", CALLER);
    const struct region HIDDEN *region = region_slot(id);
    uintptr_t start = region->start;
    size_t size = region->size;
    forget_mapping(start, size);
    if (region->view)
        forget_mapping(region->view, region->size);
    int error = region_destroy(id);
    if (error == EFAULT)
        report_misuse(OUT_OF_BOUNDS, CALLER);
    if (error)
        report_misuse(error == EBUSY ? "destruction of a vault that another thread has open" : BAD_HANDLE, CALLER);
    chunks_retire(start, size);
}
