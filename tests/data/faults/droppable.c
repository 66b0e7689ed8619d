// Data in pages that the kernel may drop is checked, and may read as zero.
// RUN: %scenarios -D_GNU_SOURCE
#include "../Inputs/scenarios.h"

#include <sys/mman.h>

enum { DROPPABLE = 8, PAGE = 4096 };

struct session {
    char name[16];
    BAILEY_CHECKED int level;
};

// Before Linux 6.11 there are no such pages, and lazily freed ones are the nearest thing.
static struct session *droppable_session(void) {
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, DROPPABLE | MAP_ANONYMOUS, -1, 0);
    bool is_droppable = page != MAP_FAILED;
    if (!is_droppable)
        page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct session *session = page;
    session->level = 5;
    REQUIRE(is_droppable || madvise(page, PAGE, MADV_FREE) == 0);
    return session;
}

SCENARIO(before_it_is_dropped) {
    struct session *session = droppable_session();
    FAULT(overflow(session->name));
    return session->level == 1;
}

SCENARIO(after_it_is_dropped) {
    struct session *session = droppable_session(), *other = droppable_session();
    // The kernel drops pages only when it sees fit, so this stands in for it.
    stray_write(leak(&session->level), 0);
    stray_write(leak(&other->level), 0);
    struct session copy = *other;
    REQUIRE(session->level == 0 && copy.level == 0);
    FAULT(overflow(session->name));
    return session->level == 1;
}
