// The paper's section 7.5 turns the labels round. Everything is private but a tree of hashes, so no bug in the file
// library or its client can write the tree. Here a stray write tries to put back an old tree, to pass off an old block.
// RUN: not %bailey-cc -fbailey-private -c %s -o %t.o -fbailey-private=all -DWRITES_TREE 2>&1 \
// RUN:     | FileCheck %s --check-prefix=REFUSED
// RUN: for level in -O0 -O2; do \
// RUN:     %plain $level %s %S/Inputs/trusted.c -o %t.plain && \
// RUN:     %t.plain stray | FileCheck %s --check-prefixes=CHECK,PLAIN && \
// RUN:     %bailey-cc -fbailey-trusted -c %S/Inputs/trusted.c -o %t.trusted.o && \
// RUN:     %bailey-cc -fbailey-private=all -Werror -Wno-bailey-private-branch $level %s %t.trusted.o -o %t && \
// RUN:     %bailey verify --allow-branches %t && \
// RUN:     %t | FileCheck %s --check-prefixes=CHECK,HONEST && \
// RUN:     not --crash %t stray 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED --implicit-check-not=accepted || exit 1; \
// RUN: done
// REFUSED: error: private data is assigned to 'tree', which must be public
// CHECK: 4 threads read 8 good blocks each
// HONEST: old block refused
// PLAIN: old block accepted
// STOPPED: bailey: private: {{.*}} public memory
#include "Inputs/trusted.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { BLOCKS = 8, BLOCK_SIZE = 64, THREADS = 4 };

static char disk[BLOCKS][BLOCK_SIZE];
// Node N has the children 2N and 2N + 1, and the leaves come last.
static BAILEY_PUBLIC unsigned long tree[2 * BLOCKS];

static void write_block(BAILEY_PUBLIC size_t block, const char *text) {
    strncpy(disk[block], text, BLOCK_SIZE);
    tree[BLOCKS + block] = hash(disk[block], BLOCK_SIZE);
    for (size_t node = (BLOCKS + block) / 2; node > 0; node /= 2)
        tree[node] = hash(&tree[2 * node], 2 * sizeof *tree);
#ifdef WRITES_TREE
    tree[1] = disk[block][0];
#endif
}

static BAILEY_PUBLIC int read_block(BAILEY_PUBLIC size_t block, char *out) {
    memcpy(out, disk[block], BLOCK_SIZE);
    int is_good = has_hash(out, BLOCK_SIZE, tree[BLOCKS + block]);
    for (size_t node = (BLOCKS + block) / 2; node > 0; node /= 2)
        is_good &= has_hash(&tree[2 * node], 2 * sizeof *tree, tree[node]);
    return is_good;
}

static BAILEY_PUBLIC void *count_good_blocks(BAILEY_PUBLIC void *count) {
    char contents[BLOCK_SIZE];
    for (size_t block = 0; block < BLOCKS; block++)
        *(int *)count += read_block(block, contents);
    return NULL;
}

// The client's bug: nothing checks the offset.
__attribute__((noinline)) static void write_cache(uintptr_t offset, const void *bytes, size_t size) {
    static char cache[BLOCK_SIZE];
    char *volatile start = cache;
    memcpy(start + (offset - (uintptr_t)cache), bytes, size);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t block = 0; block < BLOCKS; block++)
        write_block(block, "balance: 100");

    pthread_t threads[THREADS];
    int counts[THREADS] = {0};
    int total = 0;
    for (int thread = 0; thread < THREADS; thread++)
        pthread_create(&threads[thread], NULL, count_good_blocks, &counts[thread]);
    for (int thread = 0; thread < THREADS; thread++) {
        pthread_join(threads[thread], NULL);
        total += counts[thread];
    }
    printf("%d threads read %d good blocks each\n", THREADS, total / THREADS);

    unsigned long old_tree[2 * BLOCKS];
    memcpy(old_tree, tree, sizeof tree);
    write_block(0, "balance: 0");
    strcpy(disk[0], "balance: 100");
    if (argc > 1)
        write_cache((uintptr_t)tree, old_tree, sizeof tree);
    char contents[BLOCK_SIZE];
    puts(read_block(0, contents) ? "old block accepted" : "old block refused");
}
