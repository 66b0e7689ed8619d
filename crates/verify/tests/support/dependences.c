/* For each case, prints a sample of the pairs of bits "flipping this input changed that output" that it sees. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 22, BITS = WORDS * 64, TRIALS = 6, SAMPLE = 6 };

typedef void run(const uint64_t *input, uint64_t *output);
extern run *const cases[];

static void fill(uint64_t *input, int trial) {
    for (int word = 0; word < WORDS; word++) {
        input[word] = trial == 1 ? UINT64_MAX : 0;
        for (int part = 0; trial > 1 && part < 3; part++)
            input[word] = input[word] << 24 ^ random();
    }
}

int main(void) {
    for (int index = 0; cases[index]; index++) {
        int pairs[SAMPLE][2];
        long seen = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            uint64_t input[WORDS], usual[WORDS], output[WORDS];
            fill(input, trial);
            cases[index](input, usual);
            for (int in = 0; in < BITS; in++) {
                input[in / 64] ^= 1UL << in % 64;
                cases[index](input, output);
                input[in / 64] ^= 1UL << in % 64;
                for (int word = 0; word < WORDS; word++) {
                    for (uint64_t changed = output[word] ^ usual[word]; changed; changed &= changed - 1) {
                        int out = word * 64 + __builtin_ctzl(changed);
                        /* Most bits are simply left alone, and would crowd out the rest. */
                        if (in == out && (in + index + trial) % 31)
                            continue;
                        long place = seen < SAMPLE ? seen : random() % (seen + 1);
                        seen++;
                        if (place < SAMPLE)
                            memcpy(pairs[place], (int[]){in, out}, sizeof pairs[place]);
                    }
                }
            }
        }
        for (int place = 0; place < SAMPLE && place < seen; place++)
            printf("%d %d %d\n", index, pairs[place][0], pairs[place][1]);
    }
}
