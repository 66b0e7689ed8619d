#include "process/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/fatal.h"
#include "base/text.h"
#include "process/hidden.h"
#include "process/report_file.h"

#define OPTION_LIMIT PATH_MAX
#define QUOTED_LIMIT 160

const char *mechanism_name(enum mechanism_kind kind) {
    static const char names[MECHANISM_COUNT][sizeof "smap-ring0"] = {
        [MECHANISM_AUTO] = "auto",
        [MECHANISM_HIDDEN] = "hidden",
        [MECHANISM_GUARD] = "guard",
        [MECHANISM_PAGES] = "pages",
        [MECHANISM_PKEY] = "pkey",
        [MECHANISM_SMAP] = "smap",
        [MECHANISM_SMAP_RING0] = "smap-ring0",
    };
    return names[kind];
}

static _Noreturn void reject(const char *option, const char *reason) {
    TEXT(message, 900);
    text_add(&message, "BAILEY_OPTIONS: '");
    text_add_escaped(&message, option, QUOTED_LIMIT);
    text_add(&message, "': ");
    text_add(&message, reason);
    fatal(message.bytes);
}

static const char *value_of(const char *option, const char *key) {
    size_t length = strlen(key);
    return strncmp(option, key, length) == 0 && option[length] == '=' ? option + length + 1 : NULL;
}

static enum mechanism_kind choose_mechanism(const char *option, obstacle_finder *obstacle_to) {
    enum mechanism_kind kind = MECHANISM_AUTO;
    while (strcmp(strchr(option, '=') + 1, mechanism_name(kind)) != 0)
        if (++kind == MECHANISM_COUNT)
            reject(option, "unknown mechanism; use auto, hidden, guard, pages, pkey, smap or smap-ring0");
    const char *obstacle = kind == MECHANISM_AUTO ? NULL : obstacle_to(kind);
    if (!obstacle)
        return kind;
    TEXT(message, 256);
    text_add(&message, option);
    text_add(&message, " ");
    text_add(&message, obstacle);
    fatal(message.bytes);
}

static void open_report_file(const char *option) {
    int error = report_file_open(value_of(option, "report"));
    if (!error)
        return;
    TEXT(reason, 128);
    text_add(&reason, "cannot open the report file: ");
    text_add(&reason, strerrordesc_np(error));
    reject(option, reason.bytes);
}

static bool starts_with_key(const char *text) {
    static const char keys[][sizeof "on_violation"] = {"on_violation", "report", "records", "vaults", "domains"};
    for (size_t index = 0; index < sizeof keys / sizeof *keys; index++)
        if (value_of(text, keys[index]))
            return true;
    return false;
}

/* A file's name may hold a comma or a space, so one counts as a separator only if a key follows it. */
static void refuse_wrong_separators(const char *options) {
    TEXT(reason, 700);
    text_add(&reason, "options are joined by colons; write BAILEY_OPTIONS=");
    bool is_wrong = false;
    for (const char *at = options; *at;) {
        size_t gap = strspn(at, ":,; \t\r\n");
        bool separates = gap && starts_with_key(at + gap);
        is_wrong |= separates && strspn(at, ":") < gap;
        if (!separates)
            text_add_escaped(&reason, (const char[]){*at, 0}, 1);
        else if (at != options)
            text_add(&reason, ":");
        at += separates ? gap : 1;
    }
    if (is_wrong)
        reject(options, reason.bytes);
}

/* Copies the next option, and moves past it. False if there is none. */
static bool next_option(const char **rest, char option[OPTION_LIMIT]) {
    *rest += strspn(*rest, ":");
    size_t length = strcspn(*rest, ":");
    if (length >= OPTION_LIMIT)
        reject(*rest, "an option may have 4095 bytes at most");
    memcpy(option, *rest, length);
    option[length] = 0;
    *rest += length;
    return length;
}

static void apply_setting(const char *option, obstacle_finder *to_records, obstacle_finder *to_vaults,
                          obstacle_finder *to_domains) {
    const char *violation = value_of(option, "on_violation");
    if (violation) {
        hidden_state()->log_only = strcmp(violation, "log") == 0;
        if (!hidden_state()->log_only && strcmp(violation, "abort") != 0)
            reject(option, "the value must be abort or log");
    } else if (value_of(option, "records")) {
        hidden_state()->for_records = choose_mechanism(option, to_records);
    } else if (value_of(option, "vaults")) {
        hidden_state()->for_vaults = choose_mechanism(option, to_vaults);
    } else if (value_of(option, "domains")) {
        hidden_state()->for_domains = choose_mechanism(option, to_domains);
    } else if (!starts_with_key(option)) {
        reject(option,
               "unknown option; write key=value:key=value with on_violation, report, records, vaults or domains");
    }
}

void options_apply(obstacle_finder *to_records, obstacle_finder *to_vaults, obstacle_finder *to_domains) {
    const char *options = secure_getenv("BAILEY_OPTIONS");
    if (!options)
        return;
    refuse_wrong_separators(options);
    char option[OPTION_LIMIT];
    for (const char *rest = options; next_option(&rest, option);)
        apply_setting(option, to_records, to_vaults, to_domains);
    /* Files come last: on_violation decides what a failure to open one means. */
    for (const char *rest = options; next_option(&rest, option);)
        if (value_of(option, "report"))
            open_report_file(option);
}
