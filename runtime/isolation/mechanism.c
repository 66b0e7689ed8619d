#include "isolation/mechanism.h"

#include <asm/hwcap2.h>
#include <sys/auxv.h>

#include "process/loader.h"

const struct mechanism *const mechanisms[MECHANISM_COUNT] = {
    [MECHANISM_GUARD] = &guard_mechanism, [MECHANISM_PAGES] = &pages_mechanism,     [MECHANISM_PKEY] = &pkey_mechanism,
    [MECHANISM_SMAP] = &smap_mechanism,   [MECHANISM_SMAP_RING0] = &smap_mechanism,
};

void isolation_start(void) {
    summary()->has_fsgsbase = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
    guard_start();
}

static const char *own_obstacle(enum mechanism_kind kind) {
    return mechanisms[kind]->obstacle ? mechanisms[kind]->obstacle() : NULL;
}

const char *mechanism_obstacle(enum mechanism_kind kind) {
    if (kind == MECHANISM_HIDDEN)
        return "is not available, since the program must know the address; use auto";
    const char *obstacle = own_obstacle(kind);
    /* Rights for each thread depend on seeing threads start and handlers being set. */
    if (!obstacle && !mechanisms[kind]->is_process_wide && !interposers_are_in_effect())
        return "needs libbailey to be loaded before libc; link the program with it, or put it in LD_PRELOAD";
    return obstacle;
}

const char *records_obstacle(enum mechanism_kind kind) {
    if (kind == MECHANISM_PAGES)
        return "is not available, since every record would take two system calls; use auto";
    return kind == MECHANISM_HIDDEN ? NULL : own_obstacle(kind);
}
