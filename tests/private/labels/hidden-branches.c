// An operation that becomes a branch is an error, and the verifier accepts those that compile.
// RUN: %expect-errors -DBRANCHING %s
// RUN: for level in 0 2; do \
// RUN:     %bailey-cc -fbailey-private -O$level %s -o %t -lm && %bailey verify %t || exit 1; \
// RUN: done
#include <bailey/private.h>
#include <ctype.h>
#include <math.h>
#include <stdatomic.h>

BAILEY_PRIVATE int word, result;
BAILEY_PRIVATE _Atomic int counter;
BAILEY_PRIVATE _Atomic double total;
BAILEY_PRIVATE double real;
_Atomic int flags;

int main(void) {
    result = isinf(real) + isnan(real) + isnormal(real);
    word = toupper(word);
    result = counter++;
    result = counter -= 3;
    result = atomic_fetch_add(&counter, 2) + atomic_exchange(&counter, 1);
    result = __sync_val_compare_and_swap(&word, 1, 2);
    flags *= 2;
#ifdef BRANCHING
    result = fpclassify(real);               // expected-error {{branch on private data}}
    counter *= 3;                            // expected-error {{atomic operation compares private data}}
    total++;                                 // expected-error {{atomic operation}}
    result = atomic_fetch_or(&counter, 1);   // expected-error {{atomic operation}}
    result = __sync_fetch_and_xor(&word, 1); // expected-error {{atomic operation}}
    result = atomic_compare_exchange_weak(&counter, &word, 2); // expected-error {{atomic operation}}
#endif
}
