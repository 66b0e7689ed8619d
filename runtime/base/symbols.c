#include "base/symbols.h"

#include <errno.h>
#include <string.h>

#include "base/dynamic.h"
#include "base/functions.h"

#define NAME_LIMIT 400

static void add_offset(struct text *text, uintptr_t offset) {
    if (!offset)
        return;
    text_add(text, " + ");
    text_add_hex(text, offset);
}

static bool describe_hardened_code(struct text *text, const struct module *module, uintptr_t address) {
    struct function function = {address, 0};
    if (!function_prefix(module, address) && !function_containing(module, address, &function))
        return false;
    const struct bailey_function_prefix *prefix = function_prefix(module, function.start);
    if (!prefix || !module_contains(module, function.start + prefix->name))
        return false;
    text_add_escaped(text, (const char *)function.start + prefix->name, NAME_LIMIT);
    add_offset(text, address - function.start);
    return true;
}

void describe_address(struct text *text, uintptr_t address) {
    struct module module;
    if (!module_containing(address, &module)) {
        text_add_hex(text, address);
        return;
    }
    if (describe_hardened_code(text, &module, address))
        return;

    uintptr_t start = 0;
    const char *symbol = exported_symbol_containing(&module, address, &start);
    if (symbol) {
        text_add_escaped(text, symbol, NAME_LIMIT);
        add_offset(text, address - start);
    } else {
        text_add_hex(text, address);
    }
    const char *slash = strrchr(module.path, '/');
    const char *file = slash ? slash + 1 : module.path;
    text_add(text, " (");
    text_add_escaped(text, *file ? file : program_invocation_short_name, NAME_LIMIT);
    add_offset(text, address - module.bias);
    text_add(text, ")");
}
