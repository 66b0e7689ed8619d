// libc comes before the runtime here. The movers are loaded before the hardened library, or after it.
// RUN: %same-as-plain --foreign-main --plugin=JOBS --foreign-library=MOVERS
// RUN: %same-as-plain --foreign-main --plugin=JOBS --foreign-plugin=MOVERS -DLATER
// RUN: %same-as-plain --foreign-main --library=JOBS --foreign-library=MOVERS -Wl,-z,now
// With -fno-plt the calls go through the global offset table.
// RUN: rm -rf %t && mkdir %t && cd %t && %plain -O2 -I%support -fno-plt -shared -fPIC -DMOVERS %s -o libmovers.so
// RUN: %bailey-cc -O2 -I%support -shared -fPIC -DJOBS %s -o libjobs.so
// RUN: %plain -O2 -I%support %s ./libmovers.so -o program && ./program
#if defined(JOBS) || defined(MOVERS)
#include "Inputs/movers.h"
#else
#include "ordinary.h"
#include <dlfcn.h>
#include <errno.h>

void *move_jobs(int way, void *block);

int main(void) {
    void *(*volatile copy_before)(void *, const void *, size_t) = memmove;
    errno = EDOM;
    void *jobs = dlopen("./libjobs.so", RTLD_LAZY);
    REQUIRE(jobs && !dlerror() && errno == EDOM);
    void (*try_each_way)(void *) = dlsym(jobs, "try_each_way");
#ifdef LATER
    try_each_way(dlsym(dlopen("./libmovers.so", RTLD_LAZY), "move_jobs"));
#else
    try_each_way(move_jobs);
#endif
    REQUIRE(!dlopen("./absent.so", RTLD_LAZY) && dlerror() && !dlerror());
    void *(*volatile copy_after)(void *, const void *, size_t) = memmove;
    REQUIRE(copy_after == copy_before && copy_after == dlsym(RTLD_DEFAULT, "memmove"));
}
#endif
