/* Puts the records and the runtime's state behind the mechanism that records= chose. */
#include <errno.h>
#include <sys/mman.h>

#include "core/fatal.h"
#include "core/kernel.h"
#include "core/modules.h"
#include "core/options.h"
#include "integrity/records.h"
#include "isolation/state.h"
#include "log/attach.h"

extern __attribute__((visibility("hidden"))) char __start_bailey_sealed[], __stop_bailey_sealed[];

static void seal_variables(void) {
    /* The first lookup remembers the program. */
    struct module module;
    module_containing(0, &module);
    KERNEL_CALL(SYS_mprotect, __start_bailey_sealed, __stop_bailey_sealed - __start_bailey_sealed, PROT_READ);
}

static void protect_with_key(void) {
    int key = isolation_claim_records_key(0);
    if (key < 0)
        fatal("records=pkey needs a protection key, and the process has none left; use auto");
    isolation_protect_records(MECHANISM_PKEY, hidden_fixed()->base + BAILEY_WINDOW, HIDDEN_LIMIT - BAILEY_WINDOW,
                              BAILEY_GUARD_WRITE);
    hidden_set_key(HIDDEN_ISOLATION_TABLES, sizeof(struct isolation_tables), key);
    hidden_set_key(HIDDEN_THREAD_BLOCKS, summary()->thread_blocks * PAGE_BYTES, key);
    records_set_key_everywhere(key);
    hidden_protect_window(key);
}

/* After every other part of the runtime has started, and before any of the program has. */
__attribute__((constructor(103))) static void protect_own_state(void) {
    seal_variables();
    /* Another copy of the runtime, as after dlmopen, has done the rest. */
    if (summary()->records_are_settled)
        return;
    summary()->records_are_settled = true;
    enum mechanism_kind kind = option_for_records();
    if (kind == MECHANISM_PKEY)
        protect_with_key();
    else if (kind == MECHANISM_GUARD || (kind == MECHANISM_AUTO && summary()->guarded_accesses))
        isolation_protect_records(MECHANISM_GUARD, hidden_fixed()->base + BAILEY_WINDOW, HIDDEN_LIMIT - BAILEY_WINDOW,
                                  BAILEY_GUARD_WRITE | BAILEY_GUARD_READ);
    log_start();
}
