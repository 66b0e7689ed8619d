// The pointers that printf and scanf follow are checked, and no others.
// RUN: %vault-scenarios -O0 -Wno-format-security
// RUN: %vault-scenarios -O2 -Wno-format-security -D_FORTIFY_SOURCE=1
#include "Inputs/scenarios.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static char text[256];

static void print_list(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
}

static void scan_list(const char *input, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vsscanf(input, format, list);
    va_end(list);
}

WRITES(destination) {
    sprintf(vault, "%zu", unknown(9));
}
WRITES(bounded_destination) {
    snprintf(vault, unknown(8), "%zu", unknown(9));
}
WRITES(count) {
    sprintf(text, "%zu%n", unknown(9), (int *)vault);
}
WRITES(count_in_unknown_format) {
    sprintf(text, UNKNOWN("%% %*.*f %hhn"), 3, 1, 2.0, vault);
}
WRITES(count_on_the_stack) {
    print_list("%d%d%d%d%d%d %g%g%g%g%g%g%g%g%g %Lg%ln", 1, 2, 3, 4, 5, 6, 1., 2., 3., 4., 5., 6., 7., 8., 9., 1.L,
               vault);
}
WRITES(count_by_position) {
    print_list("%3$*4$d %2$f%1$n", vault, 1.0, 2, 3);
}
WRITES(wide_count) {
    swprintf((wchar_t[8]){0}, 8, L"ab%n", (int *)vault);
}
WRITES(count_through_a_pointer) {
    UNKNOWN(sprintf)(text, "%f%n", 1.0, vault);
}
WRITES(destination_through_a_pointer) {
    UNKNOWN(snprintf)(vault, 8, "%d", 9);
}
WRITES(scanned_number) {
    KEEP(sscanf("7 8", "%d %d", &(int){0}, (int *)vault));
}
WRITES(scanned_after_a_set) {
    scan_list("%] 7 8", "%[]%] %*d %d", text, vault);
}
WRITES(scanned_by_position) {
    scan_list("7 8", "%2$d %1$d", &(int){0}, vault);
}
WRITES(scanned_wide) {
    KEEP(swscanf(L"7", L"%d", (int *)vault));
}

READS(format) {
    snprintf(text, sizeof text, vault);
}
READS(string) {
    snprintf(text, sizeof text, "%zu %s", unknown(1), vault);
}
READS(string_in_a_list) {
    print_list("%f %.*s", 1.0, 2, vault);
}
READS(scanned_input) {
    KEEP(sscanf(vault, "%d", &(int){0}));
}

PASSES(address) {
    print_list("%p %%n %lx", vault, vault);
}
PASSES(empty_string) {
    print_list("%.0s%.*s", vault, 0, vault);
}
PASSES(unused_argument) {
    scan_list("7 8", "%d %*d", &(int){0}, vault);
}
PASSES(size_only) {
    require(snprintf(vault, unknown(0), "%zu", unknown(10)) == 2);
}
PASSES(arguments_arrive_intact) {
    KEEP(vault);
    sprintf(text, UNKNOWN("%d %d %d %d %d %.1f %.1Lf %s"), 1, 2, 3, 4, 5, 6.0, 7.0L, "end");
    require(strcmp(text, "1 2 3 4 5 6.0 7.0 end") == 0);
}
