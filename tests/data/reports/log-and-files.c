// After a violation has been logged, a read at the same place still follows a mapped file, and is not counted.
// RUN: %bailey-cc -O2 -I%support %s -o %t && rm -f %t.jsonl
// RUN: BAILEY_OPTIONS=on_violation=log:report=%t.jsonl %t
// RUN: %records %t.jsonl | FileCheck %s --match-full-lines
// CHECK: kind=data
// CHECK: kind=repeats
// CHECK: count=2
#include "../Inputs/legal.h"

#include <sys/mman.h>
#include <unistd.h>

int main(void) {
    struct session own = {"a", 7, 0, 0}, saved = own;
    int file = fileno(tmpfile());
    REQUIRE(write(file, &saved, sizeof saved) == sizeof saved);
    const struct session *mapped = mmap(NULL, sizeof saved, PROT_READ, MAP_PRIVATE, file, 0);
    REQUIRE(mapped != MAP_FAILED);
    own.name[unknown(16)] = 1;
    REQUIRE(read_session(&own) == 1000 && read_session(&own) == 1000);
    for (saved.level = 0; saved.level < 10; saved.level++) {
        REQUIRE(pwrite(file, &saved, sizeof saved, 0) == sizeof saved);
        REQUIRE(read_session(mapped) == saved.level * 1000L);
    }
}
