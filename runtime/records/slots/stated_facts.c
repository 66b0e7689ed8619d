#include "records/slots/stated_facts.h"

#include <string.h>

#include "base/modules.h"
#include "process/loader.h"
#include "records/slots/entries.h"
#include "records/table.h"
#include "records/tags.h"

static bool unit_states(const struct bailey_unit *unit, const void *wanted) {
    for (const char *fact = unit_facts(unit); fact < unit_facts(unit) + unit->fact_bytes; fact += strlen(fact) + 1)
        if (strcmp(fact, wanted) == 0)
            return true;
    return false;
}

bool program_states(const char *fact, const char *key) {
    if (has_tag((uintptr_t)key, TAG_STATED))
        return true;
    if (!any_loaded_unit(unit_states, fact))
        return false;
    tag_set((uintptr_t)key, TAG_STATED);
    return true;
}

static bool unit_turns_into_data(const struct bailey_unit *unit, const void *function) {
    for (uint32_t index = 0; index < unit->data_function_count; index++)
        if (unit_data_functions(unit)[index] == (uintptr_t)function)
            return true;
    return false;
}

bool is_word_filled(const char *site, uintptr_t record, uintptr_t value) {
    if (!site || !is_loaded_code(value) || !passes_entry_check(value))
        return false;
    const char *entry = site;
    for (int skipped = 0; skipped < 3; skipped++)
        entry += strlen(entry) + 1;
    /* A tag on the site would accept the value over any record. */
    bool is_table = strncmp(entry, "fun:", strlen("fun:")) == 0;
    if (is_table ? !record_is_unset(record) || !program_states(entry, entry) : !program_states(entry, site))
        return false;
    if (!(tag_get(value) & FUNCTION_IS_DATA) && !any_loaded_unit(unit_turns_into_data, (const void *)value))
        return false;
    add_function_fact(value, FUNCTION_IS_DATA);
    return true;
}
