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

static void apply(const char *option, obstacle_finder *to_records, obstacle_finder *to_vaults,
                  obstacle_finder *to_domains) {
    const char *violation = value_of(option, "on_violation");
    const char *report = value_of(option, "report");
    if (violation) {
        hidden_state()->log_only = strcmp(violation, "log") == 0;
        if (!hidden_state()->log_only && strcmp(violation, "abort") != 0)
            reject(option, "the value must be abort or log");
    } else if (report) {
        int error = report_file_open(report);
        if (error) {
            TEXT(reason, 128);
            text_add(&reason, "cannot open the report file: ");
            text_add(&reason, strerrordesc_np(error));
            reject(option, reason.bytes);
        }
    } else if (value_of(option, "records")) {
        hidden_state()->for_records = choose_mechanism(option, to_records);
    } else if (value_of(option, "vaults")) {
        hidden_state()->for_vaults = choose_mechanism(option, to_vaults);
    } else if (value_of(option, "domains")) {
        hidden_state()->for_domains = choose_mechanism(option, to_domains);
    } else {
        reject(option,
               "unknown option; write key=value:key=value with on_violation, report, records, vaults or domains");
    }
}

void options_apply(obstacle_finder *to_records, obstacle_finder *to_vaults, obstacle_finder *to_domains) {
    const char *rest = secure_getenv("BAILEY_OPTIONS");
    while (rest && *rest) {
        char option[OPTION_LIMIT];
        size_t length = strcspn(rest, ":");
        if (length >= sizeof option)
            reject(rest, "an option may have 4095 bytes at most");
        memcpy(option, rest, length);
        option[length] = 0;
        if (length)
            apply(option, to_records, to_vaults, to_domains);
        rest += length + (rest[length] == ':');
    }
}
