/* <bailey/vault.h>. A vault is a region, and its handle is the region's id: it points to nothing. */
#include <bailey/vault.h>
#include <errno.h>

#include "isolation/state.h"
#include "process/report.h"
#include "records/chunks.h"
#include "records/shared_memory.h"

/* Going on would leave a secret open, or in memory, while the program believes otherwise. */
static _Noreturn __attribute__((cold, noinline)) void report_misuse(const char *problem, uintptr_t return_address) {
    report_breach(&(struct breach){.kind = "vault", .problem = problem, .instruction = return_address - 1});
}

#define BAD_HANDLE "null, destroyed or forged handle"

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

static int create_region(size_t size, unsigned flags, region_id *id) {
    bool readable = flags & BAILEY_VAULT_READABLE;
    bool per_thread = flags & BAILEY_VAULT_PER_THREAD;
    enum mechanism_kind named = hidden_state()->for_vaults;
    if (named != MECHANISM_AUTO)
        return per_thread && named == MECHANISM_PAGES ? ENOTSUP : region_create(named, size, readable, id);
    int error = region_create(MECHANISM_PKEY, size, readable, id);
    if (error != ENOTSUP && error != ENOSPC)
        return error;
    int second_error = region_create(per_thread ? MECHANISM_GUARD : MECHANISM_PAGES, size, readable, id);
    return second_error == ENOTSUP ? error : second_error;
}

EXPORT bailey_vault *bailey_vault_create(size_t size, unsigned flags) {
    hidden_enter();
    start_runtime();
    if (is_in_domain())
        return fail(EPERM);
    if (!size || size > BAILEY_VAULT_MAX_SIZE || (flags & ~(BAILEY_VAULT_READABLE | BAILEY_VAULT_PER_THREAD)))
        return fail(EINVAL);
    region_id id = 0;
    int error = create_region(size, flags, &id);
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
    return UNLIKELY(error) ? fail(error) : (void *)region_slot(id)->start;
}

EXPORT void bailey_vault_close(bailey_vault *vault) {
    if (UNLIKELY(is_in_domain() || region_close(live_id(vault, CALLER))))
        report_misuse("close of a vault that this thread does not have open", CALLER);
}

EXPORT const void *bailey_vault_view(const bailey_vault *vault) {
    uintptr_t view = region_slot(live_id(vault, CALLER))->view;
    return view ? (const void *)view : fail(EINVAL);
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
    if (error)
        report_misuse(error == EBUSY ? "destruction of a vault that another thread has open" : BAD_HANDLE, CALLER);
    chunks_retire(start, size);
}
