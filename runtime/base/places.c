#include "base/places.h"

#include <errno.h>
#include <string.h>

#include "abi/private.h"
#include "base/functions.h"

static const char *read_field(char *field, size_t capacity, const char *site) {
    struct text text = {field, capacity, 0};
    *field = 0;
    text_add_escaped(&text, site, capacity);
    return site + strlen(site) + 1;
}

void read_site(struct place *place, const char *site) {
    site = read_field(place->function, sizeof place->function, site ?: "unknown code\0?\0000\0");
    site = read_field(place->file, sizeof place->file, site);
    site = read_field(place->line, sizeof place->line, site);
    read_field(place->ignore_entry, sizeof place->ignore_entry, site);
}

void add_place(struct text *text, const struct place *place) {
    text_add(text, " in ");
    text_add(text, place->function);
    text_add(text, " (");
    text_add(text, place->file);
    if (strcmp(place->line, "0") != 0) {
        text_add(text, ":");
        text_add(text, place->line);
    }
    text_add(text, ")");
}

const char *untrusted_function_name(uintptr_t instruction) {
    struct module module;
    struct function function;
    struct bailey_private_prefix prefix;
    if (!module_containing(instruction, &module) || !function_containing(&module, instruction, &function) ||
        !module_has_code(&module, function.start - sizeof prefix, sizeof prefix))
        return NULL;
    memcpy(&prefix, (const char *)function.start - sizeof prefix, sizeof prefix);
    /* The magic number must not appear in code, where it would mark a false function. */
    static const volatile uint64_t negated_magic = -BAILEY_PRIVATE_MAGIC;
    if (prefix.magic + negated_magic || !prefix.description)
        return NULL;
    return (const char *)function.start + prefix.description;
}

/* A C++ name may have " (" of its own, as in "run<void (*)(int)>", so the line number must be there too. */
const char *source_in_name(const char *name) {
    const char *source = NULL;
    for (const char *next = name; (next = strstr(next, " (")); next++)
        source = next;
    const char *colon = source ? strrchr(source, ':') : NULL;
    return colon && strcmp(colon + 1 + strspn(colon + 1, "0123456789"), ")") == 0 ? source : NULL;
}

/* A hardened function's name is "function (file:line)" if it had line tables. That line is the function's own, so it
 * is left out. */
void locate_instruction(struct place *place, uintptr_t instruction) {
    read_site(place, NULL);
    struct module module;
    if (!module_containing(instruction, &module))
        return;
    struct function function;
    const struct bailey_function_prefix *prefix =
        function_containing(&module, instruction, &function) ? function_prefix(&module, function.start) : NULL;
    const char *name = prefix ? (const char *)function.start + prefix->name : untrusted_function_name(instruction);
    read_field(place->function, sizeof place->function, name ?: "foreign code");
    read_field(place->file, sizeof place->file, *module.path ? module.path : program_invocation_name);
    char *file = (char *)source_in_name(place->function);
    if (!file)
        return;
    *file = 0;
    file += strlen(" (");
    file[strcspn(file, ":)")] = 0;
    struct text text = {place->file, sizeof place->file, 0};
    text_add(&text, file);
}
