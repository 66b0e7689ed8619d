/* With no argument this greets a guest. With one, a long name overflows into the callback. */
#include "session.h"

#include <stdint.h>
#include <stdio.h>

static void marker(const struct session *session) {
    (void)session;
    puts("diverted");
}

/* Volatile, so that link-time optimisation cannot see the overflow coming. */
static volatile size_t long_name_size = sizeof(struct session);

int main(int argc, char **argv) {
    struct session session;
    uintptr_t long_name[3] = {0, 0, (uintptr_t)marker};
    (void)argv;
    session_open(&session);
    if (argc > 1)
        session_rename(&session, long_name, long_name_size);
    else
        session_rename(&session, "guest", sizeof "guest");
    session_greet(&session);
    return 0;
}
