// The cache is keyed by content, and no state of it keeps a program from running.
// RUN: rm -rf %t %t.cache && mkdir %t && cd %t && %gcc -DWORD=first %s -o program
// RUN: is() { %paths --stats -- $1 2>stats | grep -x $2 && grep -E "files $3 +1" stats; }
// RUN: is ./program first rewritten && is ./program first 'from the cache'
// RUN: cp program copy && is ./copy first 'from the cache'
// RUN: %gcc -DWORD=other %s -o other && touch -r program other && cp -p other program && is ./program other rewritten
// RUN: truncate -s 100 %t.cache/bailey/*.code && is ./copy first rewritten && is ./copy first 'from the cache'
//
// Several first starts at once leave whole entries, and nothing else.
// RUN: rm -r %t.cache && for run in 1 2 3 4; do %paths -- ./copy & done | grep -c first | grep -x 4
// RUN: ls -A %t.cache/bailey | count 3 && is ./copy first 'from the cache'
//
// RUN: chmod 777 %t.cache/bailey && is ./copy first rewritten && grep 'no cache.*another user can write' stats
#include <stdio.h>

#define QUOTE(word) #word
#define TEXT(word) QUOTE(word)

int main(void) {
    return puts(TEXT(WORD)) < 0;
}
