#include "core/private_report.h"

#include <errno.h>
#include <string.h>

#include "core/functions.h"
#include "core/report.h"
#include "core/text.h"
#include "private_abi.h"

#define NAME_LIMIT ((size_t)400)

/* Writes a site, unless the instruction is not in an untrusted function. */
static bool describe_untrusted(struct text *site, uintptr_t instruction) {
    struct module module;
    struct function function;
    struct bailey_private_prefix prefix;
    if (!module_containing(instruction, &module) || !function_containing(&module, instruction, &function) ||
        !module_has_code(&module, function.start - sizeof prefix, sizeof prefix))
        return false;
    memcpy(&prefix, (const char *)function.start - sizeof prefix, sizeof prefix);
    /* As in a call's check, the number itself must not appear in code. */
    static const volatile uint64_t negated_magic = -BAILEY_PRIVATE_MAGIC;
    if (prefix.magic + negated_magic || !prefix.description)
        return false;
    const char *fields[] = {(const char *)function.start + prefix.description,
                            *module.path ? module.path : program_invocation_name, "0", ""};
    for (size_t index = 0; index < sizeof fields / sizeof *fields; index++) {
        text_add_escaped(site, fields[index], NAME_LIMIT);
        site->bytes[++site->length] = 0;
    }
    return true;
}

void __bailey_report_private(const char *problem, const uintptr_t *instructions, size_t count) {
    TEXT(site, 10 * NAME_LIMIT);
    struct breach breach = {.kind = "private", .problem = problem, .instruction = instructions[0]};
    for (size_t index = 0; index < count && !breach.site; index++) {
        if (describe_untrusted(&site, instructions[index])) {
            breach.site = site.bytes;
            breach.instruction = instructions[index];
        }
    }
    report_breach(&breach);
}
