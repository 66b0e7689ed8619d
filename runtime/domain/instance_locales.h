/* Stand-ins for newlocale, duplocale, iconv_open and iconv_close. They run inside the domain. */
#pragma once

#include <iconv.h>
#include <locale.h>

#define NO_CONVERTER ((iconv_t) - 1)

locale_t new_locale(int mask, const char *name, locale_t base);
locale_t copy_locale(locale_t locale);
iconv_t open_converter(const char *to, const char *from);
int close_converter(iconv_t handle);
