// A call of libc that acts on private data can tell of it, so it counts as a branch.
// RUN: for case in SORT LOCK PARSE DUPLICATE ALLOCATE; do \
// RUN:     not %bailey-cc -fbailey-private -D$case -c %s -o %t.o 2>&1 | grep Wbailey-private-branch && \
// RUN:     %bailey-cc -fbailey-private -Wno-bailey-private-branch -O2 -D$case %s -o %t && %t | grep -x MARKER && \
// RUN:     not %bailey verify %t | grep 'branches on private data' || exit 1; \
// RUN: done
// RUN: %bailey-cc -fbailey-private -O2 %s -o %t && %bailey verify %t && %t
// RUN: %bailey-cc -fbailey-private -O2 -DDISGUISED %s -o %t && not --crash %t 2>&1 | grep 'private: strdup'
#include <bailey/private.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

BAILEY_PRIVATE char key[] = "MARKER";
BAILEY_PRIVATE char *volatile block;
int comparisons;

BAILEY_PRIVATE int compare(BAILEY_PRIVATE const void *first, BAILEY_PRIVATE const void *second) {
    comparisons++;
    return *(const int *)first - *(const int *)second;
}

static int reveal(BAILEY_PRIVATE size_t bit) {
    errno = comparisons = 0;
#if defined(SORT)
    int row[] = {(int)bit * 9, 1, 2};
    qsort(row, 3, sizeof *row, compare);
    return comparisons - 2;
#elif defined(LOCK)
    mlock(key, bit << 31);
    return errno != 0;
#elif defined(PARSE)
    char digits[] = "09999999999999999999";
    digits[0] = (char)('0' + bit);
    strtoul(digits, NULL, 10);
    return errno != 0;
#elif defined(DUPLICATE)
    static BAILEY_PRIVATE char text[200];
    memset(text, 'x', sizeof text - 1);
    text[1] = (char)bit;
    block = malloc(2);
    char *freed = block;
    free(block);
    block = strdup(text);
    return block != freed;
#elif defined(DISGUISED)
    block = strdup((BAILEY_PUBLIC char *)key);
    return 0;
#elif defined(ALLOCATE)
    block = malloc(bit << 40);
    return block == NULL;
#else
    (void)bit;
    block = strndup("public text", 6);
    block = strdup("a public default");
    if (getrandom(block, 16, 0) != 16 || mlock(block, 16) != 0)
        return 1;
    return errno != 0;
#endif
}

int main(void) {
    for (size_t index = 0; index + 1 < sizeof key; index++) {
        int letter = 0;
        for (int place = 0; place < 7; place++)
            letter |= reveal((key[index] >> place) & 1) << place;
        putchar(letter);
    }
    puts("");
}
