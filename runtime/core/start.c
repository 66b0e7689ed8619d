#include "core/start.h"

#include <sys/single_threaded.h>

#include "core/hidden.h"
#include "core/options.h"
#include "isolation/isolation.h"

__attribute__((constructor(101))) void start_runtime(void) {
    SEALED static bool started;
    if (__atomic_load_n(&started, __ATOMIC_ACQUIRE) || __atomic_exchange_n(&started, true, __ATOMIC_ACQ_REL))
        return;
    /* Another copy of the runtime, as after dlmopen, may have protected the window already. */
    hidden_enter();
    HIDDEN_WRITING;
    isolation_start();
    options_apply();
    if (!__libc_single_threaded)
        hidden_admit_earlier_threads();
}
