// Whatever is computed from a secret is private.
// RUN: %expect-errors -Wno-bailey-private-branch %s
#include <bailey/private.h>
#include <byteswap.h>
#include <complex.h>
#include <emmintrin.h>
#include <stdatomic.h>

BAILEY_PRIVATE int secret;
BAILEY_PRIVATE _Atomic int private_counter;
_Atomic int counter;
int visible;
const char digits[] = "0123456789";
void show(long value);

int result(void) {
    return secret; // expected-error {{private data is returned from 'result', which must be public}}
}

void arithmetic(int plain) {
    visible = secret;                // expected-error {{private data is assigned to 'visible', which must be public}}
    visible += secret;               // expected-error {{assigned to 'visible'}}
    show(plain + secret);            // expected-error {{private data is passed as argument 1 of 'show'}}
    show(!secret);                   // expected-error {{'show'}}
    show(secret++);                  // expected-error {{'show'}}
    show((long)(secret * 0.5));      // expected-error {{'show'}}
    show(secret == 1);               // expected-error {{'show'}}
    show(plain && secret);           // expected-error {{'show'}}
    show(secret ? 1 : 0);            // expected-error {{'show'}}
    show(plain ? secret : 0);        // expected-error {{'show'}}
    show(plain ?: secret);           // expected-error {{'show'}}
    show(digits[secret]);            // expected-error {{'show'}}
    show(*(digits + secret));        // expected-error {{'show'}}
    show(({ secret; }));             // expected-error {{'show'}}
    show((int){secret});             // expected-error {{'show'}}
    show(_Generic(1, int: secret));  // expected-error {{'show'}}
    show((BAILEY_PUBLIC int)secret); // expected-error {{private data is cast}}

    show((secret++, plain));
    show(sizeof secret);
    show(secret = plain);
    show(_Generic(secret, int: plain, long: secret));
    show((long)&secret);
}

void locals(int plain) {
    int first = plain;
    int second = 0;
    static int kept;
    for (int round = 0; round < 2; round++) {
        show(second); // expected-error {{'show'}}
        second = first;
        first = secret;
    }
    show(kept); // expected-error {{'show'}}
    kept = second;
    plain = secret;                            // expected-error {{assigned to 'plain'}}
    char room[secret];                         // expected-error {{used as the size of an array}}
    char(*rows)[secret];                       // expected-error {{size of an array}}
    show((long)((char(*)[secret])digits + 1)); // expected-error {{size of an array}}
    double complex pair = 0;
    __imag__ pair = secret;
    show((long)__real__ pair); // expected-error {{'show'}}
}

void ignored_size(char items[secret]) {}
void parameters(char rows[][secret]) {} // expected-error {{size of an array}}

static unsigned rotate(unsigned word, int by) {
    return word << by | word >> (32 - by);
}

static unsigned remember(unsigned word) {
    return visible = (int)word;
}

static unsigned bits_of(float number) {
    union {
        float number;
        unsigned bits;
    } either = {number};
    return either.bits;
}

void builtins(int plain) {
    show(__builtin_expect(secret, 0)); // expected-error {{'show'}}
    show(__builtin_constant_p(secret));
    show(bswap_32(secret)); // expected-error {{'show'}}
    show(bswap_32(plain));
    secret = (int)rotate(secret, 3);
    show(rotate(plain, 3));
    bits_of(secret);                                 // expected-error {{'bits_of'}}
    remember(secret);                                // expected-error {{'remember'}}
    show(_mm_cvtsi128_si32(_mm_set1_epi32(secret))); // expected-error {{'show'}}

    int sum = 0;
    __builtin_add_overflow(secret, 1, &sum);
    show(sum);                              // expected-error {{'show'}}
    atomic_fetch_add(&counter, secret);     // expected-error {{to public memory}}
    __sync_fetch_and_add(&visible, secret); // expected-error {{to public memory}}
    show(atomic_load(&private_counter));    // expected-error {{'show'}}
    atomic_store(&private_counter, plain);

    int hidden = 0;
    __asm__("" : "=r"(hidden) : "0"(secret));
    show(hidden); // expected-error {{'show'}}
}
