#include "base/symbols.h"

#include "base/dynamic.h"
#include "base/functions.h"
#include "base/module_names.h"
#include "base/places.h"

#define NAME_LIMIT 400

static void add_offset(struct text *text, uintptr_t offset) {
    if (!offset)
        return;
    text_add(text, " + ");
    text_add_hex(text, offset);
}

/* "function (file:line)" if it had line tables. NULL unless the address is in a hardened function. */
static const char *hardened_name(const struct module *module, uintptr_t address, uintptr_t *start) {
    struct function function = {address, 0};
    if (!function_prefix(module, address) && !function_containing(module, address, &function))
        return NULL;
    const struct bailey_function_prefix *prefix = function_prefix(module, function.start);
    if (!prefix || !module_contains(module, function.start + prefix->name))
        return NULL;
    *start = function.start;
    return (const char *)function.start + prefix->name;
}

void add_function_name(struct text *text, const struct module *module, uintptr_t instruction) {
    uintptr_t start = 0;
    const char *name = hardened_name(module, instruction, &start) ?: untrusted_function_name(instruction);
    name = name ?: exported_symbol_containing(module, instruction, &start) ?: "";
    const char *source = source_in_name(name);
    text_add_escaped(text, name, smaller(source ? (size_t)(source - name) : SIZE_MAX, NAME_LIMIT));
}

void describe_address(struct text *text, uintptr_t address) {
    struct module module;
    if (!module_containing(address, &module)) {
        text_add_hex(text, address);
        return;
    }
    uintptr_t start = 0;
    const char *hardened = hardened_name(&module, address, &start);
    const char *symbol = hardened ?: exported_symbol_containing(&module, address, &start);
    if (symbol) {
        text_add_escaped(text, symbol, NAME_LIMIT);
        add_offset(text, address - start);
    } else {
        text_add_hex(text, address);
    }
    if (hardened)
        return;
    text_add(text, " (");
    text_add_escaped(text, module_file_name(&module), NAME_LIMIT);
    add_offset(text, address - module.bias);
    text_add(text, ")");
}
