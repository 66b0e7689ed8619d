/* Translations, and the locale's other texts. */
#include <langinfo.h>
#include <libintl.h>
#include <locale.h>
#include <wchar.h>

#include "private/libc/serve.h"
#include "private/libc/start.h"

/* With no translation the result is the very argument, which callers test for. */
const char *serve_dcngettext(const char *domain, const char *one, const char *many, unsigned long count, int category) {
    follow_environment();
    FREED char *one_copy = trusted_copy(one);
    FREED char *many_copy = trusted_copy(many);
    const char *text =
        many ? dcngettext(domain, one_copy, many_copy, count, category) : dcgettext(domain, one_copy, category);
    return text == one_copy ? one : text == many_copy ? many : lasting_text(text);
}

const char *serve_ngettext(const char *one, const char *many, unsigned long count) {
    return serve_dcngettext(NULL, one, many, count, LC_MESSAGES);
}

const char *serve_dcgettext(const char *domain, const char *text, int category) {
    return serve_dcngettext(domain, text, NULL, 1, category);
}

const char *serve_dgettext(const char *domain, const char *text) {
    return serve_dcgettext(domain, text, LC_MESSAGES);
}

const char *serve_gettext(const char *text) {
    return serve_dgettext(NULL, text);
}

static bool is_number(nl_item item) {
    static const nl_item numbers[] = {_NL_TIME_WEEK_1STDAY,
                                      _NL_TIME_ERA_NUM_ENTRIES,
                                      _NL_PAPER_HEIGHT,
                                      _NL_PAPER_WIDTH,
                                      _NL_ADDRESS_COUNTRY_NUM,
                                      _NL_COLLATE_NRULES,
                                      _NL_COLLATE_SYMB_HASH_SIZEMB,
                                      _NL_NUMERIC_DECIMAL_POINT_WC,
                                      _NL_NUMERIC_THOUSANDS_SEP_WC,
                                      _NL_MONETARY_DECIMAL_POINT_WC,
                                      _NL_MONETARY_THOUSANDS_SEP_WC,
                                      _NL_MONETARY_UNO_VALID_FROM,
                                      _NL_MONETARY_UNO_VALID_TO,
                                      _NL_MONETARY_DUO_VALID_FROM,
                                      _NL_MONETARY_DUO_VALID_TO,
                                      _NL_CTYPE_MB_CUR_MAX,
                                      _NL_CTYPE_CLASS_OFFSET,
                                      _NL_CTYPE_MAP_OFFSET,
                                      _NL_CTYPE_INDIGITS_MB_LEN,
                                      _NL_CTYPE_INDIGITS_WC_LEN,
                                      _NL_CTYPE_TRANSLIT_TAB_SIZE,
                                      _NL_CTYPE_TRANSLIT_DEFAULT_MISSING_LEN,
                                      _NL_CTYPE_TRANSLIT_IGNORE_LEN,
                                      _NL_CTYPE_MAP_TO_NONASCII,
                                      _NL_CTYPE_NONASCII_CASE};
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++)
        if (item == numbers[index])
            return true;
    return item >= _NL_CTYPE_OUTDIGIT0_WC && item <= _NL_CTYPE_OUTDIGIT9_WC;
}

static bool is_wide(nl_item item) {
    return (item >= _NL_WABDAY_1 && item <= _NL_WERA_T_FMT) || item == _NL_W_DATE_FMT ||
           (item >= _NL_WALTMON_1 && item <= _NL_WALTMON_12) || (item >= _NL_WABALTMON_1 && item <= _NL_WABALTMON_12);
}

/* Some items are a number of 32 bits in the pointer's place. */
uintptr_t serve_nl_langinfo(nl_item item) {
    const char *value = nl_langinfo(item);
    if (is_wide(item))
        return (uintptr_t)lasting_copy(value, (wcslen((const wchar_t *)value) + 1) * sizeof(wchar_t));
    return is_number(item) ? (uint32_t)(uintptr_t)value : (uintptr_t)lasting_text(value);
}
