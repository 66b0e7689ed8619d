#include <pthread.h>

#include "private/space.h"
#include "private/threads.h"

static _Thread_local bool is_starting INITIAL_EXEC;

static void start_once(void) {
    is_starting = true;
    reserve_regions();
    prepare_threads();
    is_starting = false;
}

void private_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_starting)
        pthread_once(&once, start_once);
}
