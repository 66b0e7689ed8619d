/* Under guard, the compiler has a list of the functions that a domain may call. It cannot know whether the program will
 * be static, so the interposers that only a dynamic one has are admitted as it runs. */
#include "interpose/libc.h"
#include "process/hooks.h"

#ifdef BAILEY_STATIC
bool is_made_for_domains(uintptr_t function) {
    (void)function;
    return false;
}
#else
#define DECLARE(name) extern __attribute__((visibility("hidden"))) const char local_##name[];
FOR_EACH_FOR_ANY_DOMAIN(DECLARE)

bool is_made_for_domains(uintptr_t function) {
#define OR_IS(name) || function == (uintptr_t)local_##name
    return false FOR_EACH_FOR_ANY_DOMAIN(OR_IS);
}
#endif
