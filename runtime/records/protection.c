#include "records/protection.h"

#include "base/fatal.h"
#include "isolation/threads.h"
#include "process/signals.h"
#include "records/chunks.h"

static void protect_with_key(void) {
    int key = isolation_claim_records_key(0);
    if (key < 0)
        fatal("records=pkey needs a protection key, and the process has none left; use auto");
    isolation_protect_records(MECHANISM_PKEY, hidden_fixed()->base + BAILEY_WINDOW, HIDDEN_LIMIT - BAILEY_WINDOW,
                              BAILEY_GUARD_WRITE);
    hidden_set_key(HIDDEN_ISOLATION_TABLES, sizeof(struct isolation_tables), key);
    hidden_set_key(HIDDEN_THREAD_BLOCKS, summary()->thread_blocks * THREAD_BLOCK_BYTES, key);
    records_set_key_everywhere(key);
    records_end_inline_writes();
    records_end_inline_returns();
    /* The kernel starts a handler with the key closed even to reads, and a stand-in opens it. */
    watch_all_signals();
    hidden_protect_window(key);
}

void records_protect(void) {
    enum mechanism_kind kind = hidden_state()->for_records;
    if (kind == MECHANISM_PKEY)
        protect_with_key();
    else if (kind == MECHANISM_GUARD || (kind == MECHANISM_AUTO && summary()->guarded_accesses))
        isolation_protect_records(MECHANISM_GUARD, hidden_fixed()->base + BAILEY_WINDOW, HIDDEN_LIMIT - BAILEY_WINDOW,
                                  BAILEY_GUARD_WRITE | BAILEY_GUARD_READ);
}
