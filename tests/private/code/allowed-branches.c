// An allowed branch on private data stays a branch wherever it picks something public, however functions are inlined.
// RUN: %like-plain -Wno-bailey-private-branch
// Where nothing is public, the optimiser is free: this switch needs no test for each case.
// RUN: %bailey-cc -fbailey-private -Wno-bailey-private-branch -O2 -S %s -o - | FileCheck %s
// CHECK-LABEL: {{^}}classify:
// CHECK-COUNT-1: {{^.j}}
// CHECK-NOT: {{^.j[en]}}
// CHECK: .size classify
#include "Inputs/show.h"

#include <stdarg.h>

int shown;

OPAQUE LABEL int classify(LABEL unsigned digit) {
    switch (digit) {
    case 0:
        return 7;
    case 1:
        return 2;
    case 2:
        return 9;
    case 3:
        return 4;
    default:
        return 0;
    }
}

static void show_one(void) {
    shown = 1;
}

static void show_two(void) {
    shown = 2;
}

OPAQUE void choose_callee(LABEL int secret) {
    if (secret)
        show_one();
    else
        show_two();
}

static void require_equal(LABEL int first, LABEL int second) {
    while (first != second) // NOLINT(bugprone-infinite-loop): it must not return
        __asm__ volatile("");
}

OPAQUE void show_if_equal(LABEL int secret, int guess) {
    require_equal(guess, secret);
    shown = guess;
}

OPAQUE void show_first(LABEL int count, ...) {
    va_list list;
    va_start(list, count);
    SHOW(va_arg(list, int));
    va_end(list);
}

OPAQUE void choose_arguments(LABEL int secret) {
    if (secret)
        show_first(1, 5);
    else
        show_first(1, 6);
}

OPAQUE int choose_result(LABEL int secret) {
    if (secret)
        return 3;
    return 4;
}

OPAQUE int choose_case(LABEL long secret) {
    switch (secret) {
    case 1:
    case -1:
        return 10;
    case 2:
        return 20;
    case 3:
        return 30;
    case 4:
        return 40;
    }
    return 0;
}

int main(void) {
    for (int number = 0; number < 5; number++) {
        SHOW(classify(number) + choose_result(number) + choose_case(number));
        choose_callee(number);
        SHOW(shown);
        show_if_equal(number, number);
        SHOW(shown);
        choose_arguments(number);
    }
}
