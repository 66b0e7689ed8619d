#include "log/attach.h"

#include <sys/mman.h>

#include "base/fatal.h"
#include "base/limits.h"
#include "base/mapping.h"
#include "log/log.h"

ASSERT_FITS(HIDDEN_LOG, LOG_BYTES, HIDDEN_ISOLATION_TABLES);

RO_AFTER_START bool log_is_attached, log_has_returns;
RO_AFTER_START uintptr_t unheld_stub;

static void map_log(void) {
    long file = KERNEL_CALL(SYS_memfd_create, "bailey-log", MFD_CLOEXEC | MFD_ALLOW_SEALING, 0, 0, 0, GATE_ADDED_CALL);
    if (file < 0)
        fatal("cannot make the event log: memfd_create failed; the process needs one free descriptor at start-up");
    if (LOG_REQUEST(LOG_REQUEST_ATTACH, file, 0, 0, 0) != 0)
        fatal("the monitor refused the event log");
    uintptr_t log = hidden_fixed()->base + HIDDEN_LOG;
    int error = error_of(KERNEL_CALL(SYS_mmap, log, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
                                     file, 0))
                    ?: error_of(KERNEL_CALL(SYS_mprotect, log, LOG_WRITABLE, PROT_READ));
    if (error)
        fatal_cannot_map(LOG_BYTES, error);
    KERNEL_CALL(SYS_close, file);
}

/* Copies the stub to the page that the monitor chose. If that fails, the gate holds every call: slow, but safe. */
static bool place_stub(uintptr_t page) {
    if (!page || map_at(page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
        return false;
    for (const char *byte = stub_template; byte < stub_template_end; byte++)
        ((char *)page)[byte - stub_template] = *byte;
    return KERNEL_CALL(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_EXEC) == 0;
}

void log_attach(void) {
    long stub_page = LOG_REQUEST(LOG_REQUEST_HELLO, LOG_VERSION, hidden_fixed()->base, kernel_call_return, log_stub);
    if (stub_page < 0)
        return;
    log_is_attached = true;
    log_has_returns = stub_page & LOG_WANTS_RETURNS;
    stub_page &= ~LOG_WANTS_RETURNS;
    /* Another copy of the runtime, as after dlmopen, has done the rest. */
    if (hidden_fixed()->has_log)
        return;
    map_log();
    hidden_fixed()->has_log = hidden_fixed()->logs_quickly = true;
    records_end_inline_writes();
    if (log_has_returns)
        records_end_inline_returns();
    if (place_stub(stub_page))
        unheld_stub = stub_page;
}

void log_start(void) {
    if (!is_monitored())
        return;
    uint64_t key = hidden_fixed()->records_key;
    if (key)
        hidden_set_key(HIDDEN_LOG + LOG_WRITABLE, LOG_BYTES - LOG_WRITABLE, (int)key);
    log_send(LOG_STARTED, 0, (hidden_state()->log_only ? LOG_STARTED_TOLERANT : 0) | (key << LOG_STARTED_KEY_SHIFT));
}
