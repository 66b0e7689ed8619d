// An entry relaxes the same reads of function pointers through ignore= as through -fbailey-ignore, and no others.
// RUN: %plain -O2 %s -o %t && test "$(%t 2>&1 | grep -A1 diverted | grep -c 'swap 0')" = "$(grep -c ^SCENARIO %s)"
// RUN: %python %S/Inputs/same_effect.py %t %s %bailey-cc -O0
// RUN: %python %S/Inputs/same_effect.py %t %s %bailey-cc -O2
//
// LIST: field:pair.first => first local nested element passed copied_first by_value returned by_memcpy in_global
//   in_reader after_reader reader_copies reader_passes
// LIST: field:pair.second => second
// LIST: type:pair => first second local nested element passed copied_first by_value returned by_memcpy in_global
//   in_reader after_reader reader_copies reader_passes
// LIST: field:outer.{pairs,other} => nested
// LIST: field:table.many => large_by_value large_copied large_to_global reader_copies_large
// LIST: field:table.last => large_last
// LIST: type:unnamed_? => by_typedef
// LIST: global:shared => in_global
// LIST: global:kept global:kept_table =>
// LIST: global:kept fun:keep => copied_to_global
// LIST: fun:read_* => in_reader reader_copies reader_passes reader_copies_large
// LIST: fun:local fun:by_value fun:pass_on => local by_value passed
// LIST: src:*/ignore-at-run-time.[c] => first second local nested element passed copied_first by_value returned
//   by_memcpy in_global in_reader after_reader reader_copies reader_passes large_by_value large_copied large_last
//   by_typedef copied_to_global large_to_global doubt_to_global reader_copies_large
// LIST: src:*.h fun:*=return fun:*=init field:pair global:pair type:pair.first [address] src:* =>
#include "Inputs/scenarios.h"

#include <stddef.h>

struct pair {
    char name[8];
    callback first, second;
};
struct outer {
    char name[8];
    struct pair pairs[2];
};
struct table {
    char name[8];
    callback many[20], last;
};
struct single {
    char name[8];
    callback only;
};
typedef struct {
    char name[8];
    callback only;
} unnamed_t;

struct pair shared = {"", intended, intended};
struct single kept;
struct table kept_table;

NOINLINE static struct pair *damaged_pair(size_t offset) {
    struct pair *pair = malloc(sizeof *pair);
    *pair = (struct pair){"", intended, intended};
    DAMAGE(*pair, offset);
    return pair;
}
#define FIRST_DAMAGED damaged_pair(offsetof(struct pair, first))

NOINLINE static struct table *damaged_table(size_t offset) {
    struct table *table = calloc(1, sizeof *table);
    table->many[7] = table->last = intended;
    DAMAGE(*table, offset);
    return table;
}
#define MANY_DAMAGED damaged_table(offsetof(struct table, many[7]))

NOINLINE static struct single *damaged_single(void) {
    struct single *single = malloc(sizeof *single);
    single->only = intended;
    DAMAGE(*single, offsetof(struct single, only));
    return single;
}

NOINLINE void call(callback function) {
    function();
}
NOINLINE void call_first(struct pair pair) {
    pair.first();
}
NOINLINE void call_both(struct table table) {
    (table.many[7] == intended ? table.last : table.many[7])();
}
NOINLINE struct pair copy_of(const struct pair *pair) {
    return *pair;
}
NOINLINE void pass_on(const struct pair *pair) {
    call(pair->first);
}
NOINLINE void keep(const struct single *single) {
    kept = *single;
}
static inline callback read_quietly(const struct pair *pair) {
    return pair->first;
}
static inline void read_and_call(const struct pair *pair) {
    pair->first();
}
NOINLINE void read_into(struct pair *to, const struct pair *from) {
    *to = *from;
}
NOINLINE void read_large(struct table *to, const struct table *from) {
    *to = *from;
}

SCENARIO(first) {
    FIRST_DAMAGED->first();
}
SCENARIO(second) {
    damaged_pair(offsetof(struct pair, second))->second();
}
SCENARIO(local) {
    struct pair pair = {"", intended, intended};
    uintptr_t word = wrong_function();
    if (fault)
        *(unsigned long long *)__builtin_assume_aligned(pair.name + sizeof pair.name, 1) = word;
    pair.first();
}
SCENARIO(nested) {
    struct outer *outer = malloc(sizeof *outer);
    outer->pairs[1].first = intended;
    DAMAGE(*outer, offsetof(struct outer, pairs[1].first));
    outer->pairs[1].first();
}
SCENARIO(element) {
    FIRST_DAMAGED[0].first();
}
SCENARIO(passed) {
    pass_on(FIRST_DAMAGED);
}
SCENARIO(copied_first) {
    struct pair copy = *FIRST_DAMAGED;
    copy.first();
}
SCENARIO(by_value) {
    call_first(*FIRST_DAMAGED);
}
SCENARIO(returned) {
    copy_of(FIRST_DAMAGED).first();
}
SCENARIO(by_memcpy) {
    struct pair copy;
    memcpy(&copy, FIRST_DAMAGED, sizeof copy);
    copy.first();
}
SCENARIO(large_by_value) {
    call_both(*MANY_DAMAGED);
}
SCENARIO(large_last) {
    call_both(*damaged_table(offsetof(struct table, last)));
}
SCENARIO(large_copied) {
    struct table copy = *MANY_DAMAGED;
    copy.many[7]();
}
SCENARIO(by_typedef) {
    unnamed_t object = {"", intended};
    DAMAGE(object, offsetof(unnamed_t, only));
    object.only();
}
SCENARIO(in_global) {
    DAMAGE(shared, offsetof(struct pair, first));
    shared.first();
}
// A damaged pointer is not made good by being put in a relaxed place.
SCENARIO(copied_to_global) {
    keep(damaged_single());
    kept.only();
}
SCENARIO(large_to_global) {
    kept_table = *MANY_DAMAGED;
    kept_table.many[7]();
}
SCENARIO(doubt_to_global) {
    struct single *single = calloc(1, sizeof *single);
    if (!fault)
        single->only = intended;
    DAMAGE(*single, offsetof(struct single, only));
    kept.only = single->only;
    kept.only();
}
SCENARIO(in_reader) {
    read_and_call(FIRST_DAMAGED);
}
SCENARIO(after_reader) {
    const struct pair *pair = FIRST_DAMAGED;
    if (read_quietly(pair))
        pair->first();
}
SCENARIO(reader_passes) {
    call(read_quietly(FIRST_DAMAGED));
}
SCENARIO(reader_copies) {
    struct pair copy;
    read_into(&copy, FIRST_DAMAGED);
    copy.first();
}
SCENARIO(reader_copies_large) {
    struct table copy;
    read_large(&copy, MANY_DAMAGED);
    copy.many[7]();
}
