#include "abi/private_services.h"

#include "base/places.h"
#include "process/report.h"

void __bailey_report_private(const char *problem, const uintptr_t *instructions, size_t count) {
    size_t index = 0;
    while (index < count && !untrusted_function_name(instructions[index]))
        index++;
    uintptr_t instruction = instructions[index < count ? index : 0];
    report_breach(&(struct breach){.kind = "private", .problem = problem, .instruction = instruction});
}

#ifdef BAILEY_STATIC
/* GNU ld prints this before it fails a static link of untrusted objects, which the driver cannot tell from others. */
__attribute__((used, section(".gnu.warning.__bailey_private_load"))) static const char static_link_warning[] =
    "code built with -fbailey-private cannot be linked with -static: its runtime is a shared library";
#endif
