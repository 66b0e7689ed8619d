// The back end would skip a slow division, and turn a masked choice into a jump, if it thought that quicker.
// RUN: %bailey-cc -fbailey-private -O2 -fPIC -shared %s -o %t.so && %bailey verify %t.so
#include <bailey/private.h>

BAILEY_PRIVATE unsigned long reduce(BAILEY_PRIVATE unsigned long number, unsigned long modulus) {
    return number % modulus;
}

BAILEY_PRIVATE unsigned mix(BAILEY_PRIVATE const char *key, int rounds) {
    unsigned result = 0;
    for (int round = 0; round < rounds; round++) {
        unsigned mask = -(unsigned)(key[round & 31] > (int)result);
        result = (mask & ((result * 3) + key[round & 15])) | (~mask & (result / 7));
    }
    return result;
}
