#include "core/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/fatal.h"
#include "core/hidden.h"
#include "core/report_file.h"
#include "core/text.h"
#include "domain/start.h"
#include "isolation/state.h"

#define OPTION_LIMIT PATH_MAX
#define QUOTED_LIMIT 160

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

static enum mechanism_kind choose_mechanism(const char *option, const char *(*obstacle_to)(enum mechanism_kind)) {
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

static void apply(const char *option) {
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
        summary()->for_records = choose_mechanism(option, records_obstacle);
    } else if (value_of(option, "vaults")) {
        summary()->for_vaults = choose_mechanism(option, mechanism_obstacle);
    } else if (value_of(option, "domains")) {
        summary()->for_domains = choose_mechanism(option, domains_obstacle);
    } else {
        reject(option,
               "unknown option; write key=value:key=value with on_violation, report, records, vaults or domains");
    }
}

void options_apply(void) {
    const char *rest = secure_getenv("BAILEY_OPTIONS");
    while (rest && *rest) {
        char option[OPTION_LIMIT];
        size_t length = strcspn(rest, ":");
        if (length >= sizeof option)
            reject(rest, "an option may have 4095 bytes at most");
        memcpy(option, rest, length);
        option[length] = 0;
        if (length)
            apply(option);
        rest += length + (rest[length] == ':');
    }
}

enum mechanism_kind option_for_records(void) {
    return summary()->for_records;
}

enum mechanism_kind option_for_vaults(void) {
    return summary()->for_vaults;
}

enum mechanism_kind option_for_domains(void) {
    return summary()->for_domains;
}
