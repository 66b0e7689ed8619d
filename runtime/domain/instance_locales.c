/* An instance's locale objects and converters. libc locks and counts what they refer to, which a domain may not do, and
 * it must never be handed one that a domain could have damaged. So they are made from names alone, and never freed. */
#include "domain/instance_locales.h"

#include <errno.h>
#include <langinfo.h>
#include <string.h>

#include "domain/family.h"
#include "domain/rollback.h"
#include "domain/statics.h"

#ifndef BAILEY_STATIC

#define CATEGORIES (LC_IDENTIFICATION + 1)
#define NAME_BYTES 64
#define STACK_FOR_LOADING ((size_t)64 << 10)

struct name {
    char text[NAME_BYTES];
};

static bool copy_name(struct name *copy, const char *name) {
    size_t length = strnlen(name, NAME_BYTES);
    *copy = (struct name){0};
    memcpy(copy->text, name, length % NAME_BYTES);
    return length < NAME_BYTES;
}

static uint64_t hash_names(const struct name *names, size_t count) {
    uint64_t hash = 0;
    for (const struct name *name = names; name < names + count; name++)
        for (size_t at = 0; at == 0 || name->text[at - 1]; at++)
            hash = __builtin_rotateleft64((hash + (uint8_t)name->text[at] + 1) * HASH_MULTIPLIER, 29);
    return hash | 1;
}

static locale_t load_locale(const struct name *names) {
    locale_t locale = NULL;
    for (int category = 0; category < CATEGORIES; category++) {
        locale_t next = category == LC_ALL ? locale : newlocale(1 << category, names[category].text, locale);
        if (!next && locale)
            freelocale(locale);
        locale = next;
        if (!locale)
            break;
    }
    return locale;
}

/* Two threads may make the same one, which only uses two places. */
static locale_t locale_named(const struct name *names) {
    uint64_t hash = hash_names(names, CATEGORIES);
    struct shared_locale HIDDEN *known = domain_tables()->locales;
    for (size_t index = 0; index < smaller(domain_tables()->locale_count, LOCALE_LIMIT); index++)
        if (__atomic_load_n(&known[index].hash, __ATOMIC_ACQUIRE) == hash)
            return known[index].locale;
    locale_t locale = NULL;
    int error = ENOMEM;
    require_stack_of(STACK_FOR_LOADING);
    if (domain_tables()->locale_count < LOCALE_LIMIT) {
        ON_BEHALF_OF(current_domain());
        locale = load_locale(names);
        error = ENOENT;
        size_t index = locale ? __atomic_fetch_add(&domain_tables()->locale_count, 1, __ATOMIC_RELAXED) : LOCALE_LIMIT;
        if (index < LOCALE_LIMIT) {
            known[index].locale = locale;
            __atomic_store_n(&known[index].hash, hash, __ATOMIC_RELEASE);
        }
    }
    errno = locale ? errno : error;
    return locale;
}

static const char *name_in(locale_t locale, int category) {
    if (locale != LC_GLOBAL_LOCALE)
        return locale ? nl_langinfo_l(_NL_LOCALE_NAME(category), locale) : "C";
    require_stack();
    ON_BEHALF_OF(current_domain());
    return setlocale(category, NULL);
}

locale_t new_locale(int mask, const char *name, locale_t base) {
    struct name names[CATEGORIES];
    bool is_valid = name && (mask == 1 << LC_ALL || !(mask & ~LC_ALL_MASK));
    for (int category = 0; is_valid && category < CATEGORIES; category++) {
        bool is_new = mask == 1 << LC_ALL || (mask >> category & 1);
        is_valid = copy_name(&names[category], category == LC_ALL ? ""
                                               : is_new           ? name
                                                                  : name_in(base, category)) &&
                   !strchr(names[category].text, '/');
    }
    errno = is_valid ? errno : EINVAL;
    return is_valid ? locale_named(names) : NULL;
}

locale_t copy_locale(locale_t locale) {
    return new_locale(0, "C", locale);
}

/* The first loads what the conversion needs into the program's heap. The second is the same again, in the domain's. */
static iconv_t make_converter(const struct name *names) {
    require_stack_of(STACK_FOR_LOADING);
    iconv_t loaded = NO_CONVERTER;
    iconv_t own = NO_CONVERTER;
    {
        ON_BEHALF_OF(current_domain());
        loaded = iconv_open(names[0].text, names[1].text);
    }
    if (loaded != NO_CONVERTER) {
        HIDDEN_WRITING;
        domain_thread.is_uninterruptible = true;
        own = iconv_open(names[0].text, names[1].text);
        domain_thread.is_uninterruptible = false;
    }
    if (loaded != NO_CONVERTER) {
        ON_BEHALF_OF(current_domain());
        iconv_close(loaded);
    }
    errno = loaded == NO_CONVERTER ? EINVAL : errno;
    return own;
}

iconv_t open_converter(const char *to, const char *from) {
    struct name names[2];
    if (!copy_name(&names[0], to) || !copy_name(&names[1], from)) {
        errno = EINVAL;
        return NO_CONVERTER;
    }
    uint64_t hash = hash_names(names, 2);
    struct converter *unused = NULL;
    for (struct converter *each = statics()->converters; each < statics()->converters + CONVERTER_LIMIT; each++) {
        if (each->hash == hash && !each->is_open) {
            each->is_open = true;
            iconv(each->handle, NULL, NULL, NULL, NULL);
            return each->handle;
        }
        unused = each->is_open || (unused && !unused->hash) ? unused : each;
    }
    iconv_t handle = make_converter(names);
    if (unused && handle != NO_CONVERTER)
        *unused = (struct converter){hash, handle, true};
    return handle;
}

int close_converter(iconv_t handle) {
    for (struct converter *each = statics()->converters; each < statics()->converters + CONVERTER_LIMIT; each++)
        each->is_open &= each->handle != handle;
    return 0;
}

#endif
