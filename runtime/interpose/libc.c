#include "interpose/libc.h"

#ifdef BAILEY_STATIC
void find_next_functions(void) {}
#else
#include "base/next.h"

RO_AFTER_START void *next_functions[NEXT_COUNT];

void *find_next_function(enum next_index index) {
#define NAME(name) #name,
    static const char names[][sizeof "pthread_rwlock_timedrdlock"] = {FOR_EACH_INTERPOSED(NAME)};
    return next_definition(names[index]);
}

void find_next_functions(void) {
    for (enum next_index index = 0; index < NEXT_COUNT; index++)
        next_functions[index] = find_next_function(index);
}
#endif
