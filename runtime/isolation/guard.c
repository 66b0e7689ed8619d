/* guard: the pages stay readable and writable, and guarded code asks checks.c before it touches them. */
#include <errno.h>

#include "base/modules.h"
#include "isolation/mechanism.h"

/* The zone is flagged before the program runs, so that compiled code may keep what it has read from the table. */
void guard_start(void) {
    struct module program = main_module();
    summary()->guarded_accesses = module_guarded_accesses(&program);
    if (summary()->guarded_accesses)
        flag_in_guard_table(REGION_ZONE_START, HALF_ZONE * ARENA_BYTES, BAILEY_GUARD_WRITE | BAILEY_GUARD_READ);
}

static const char *obstacle(void) {
    return summary()->guarded_accesses ? NULL : "needs a program built with -fbailey-guard; rebuild it, or use auto";
}

static int claim(struct region HIDDEN *region, bool stops_reads) {
    (void)region;
    return stops_reads && !(summary()->guarded_accesses & BAILEY_GUARD_READ) ? ENOTSUP : 0;
}

const struct mechanism guard_mechanism = {.obstacle = obstacle, .claim = claim};
