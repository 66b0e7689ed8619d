#include "process/report_origin.h"

#include "base/module_names.h"
#include "base/places.h"
#include "base/symbols.h"

/* Static, because a violation may come on a small signal stack. */
static char scratch_bytes[2 * FIELD_BYTES];

static struct text scratch(size_t capacity) {
    *scratch_bytes = 0;
    return (struct text){scratch_bytes, capacity, 0};
}

static void add_path_and_build_id(struct text *json, const struct module *module) {
    struct text value = scratch(sizeof scratch_bytes);
    text_add_escaped(&value, module_path(module), value.capacity);
    text_add_quoted(json, value.bytes);
    value = scratch(sizeof scratch_bytes);
    add_build_id(&value, module);
    if (value.length)
        text_add_member(json, "build_id", value.bytes);
}

void add_executable_members(struct text *json) {
    struct module program = main_module();
    text_add(json, ",\"executable\":");
    add_path_and_build_id(json, &program);
}

static void add_frame(struct text *json, const struct module *module, uintptr_t instruction) {
    text_add(json, "{\"module\":");
    add_path_and_build_id(json, module);
    text_add_hex_member(json, "offset", instruction - module->bias);
    struct text name = scratch(FIELD_BYTES);
    add_function_name(&name, module, instruction);
    if (name.length)
        text_add_member(json, "function", name.bytes);
    text_add(json, "}");
}

void add_backtrace_member(struct text *json, const struct backtrace *trace) {
    text_add(json, ",\"backtrace\":[");
    struct module module;
    for (size_t index = 0; index < trace->count && module_containing(trace->instructions[index], &module); index++) {
        size_t before = json->length;
        text_add(json, index ? "," : "");
        add_frame(json, &module, trace->instructions[index]);
        if (json->length + sizeof "]}" >= json->capacity) {
            text_cut(json, before);
            break;
        }
    }
    text_add(json, "]");
}

void add_backtrace_lines(struct text *text, const struct backtrace *trace) {
    struct module module;
    for (size_t index = 0; index < trace->count && module_containing(trace->instructions[index], &module); index++) {
        struct text name = scratch(FIELD_BYTES);
        add_function_name(&name, &module, trace->instructions[index]);
        text_add(text, index ? "\n            " : "\n  backtrace ");
        text_add(text, name.length ? name.bytes : "?");
        name = scratch(FIELD_BYTES);
        text_add_escaped(&name, module_file_name(&module), name.capacity);
        text_add(text, " (");
        text_add(text, name.bytes);
        text_add(text, " + ");
        text_add_hex(text, trace->instructions[index] - module.bias);
        text_add(text, ")");
    }
}
