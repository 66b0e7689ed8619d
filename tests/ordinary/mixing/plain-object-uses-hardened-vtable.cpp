// Plain and hardened objects share a class's vtable. The plain one reaches it directly, through the global offset
// table, or from a variable's constant initialiser.
// RUN: %same-as-plain --foreign-object=PLAIN -fPIC
// RUN: %same-as-plain --foreign-object=PLAIN -fPIC -DFROM_DATA
// RUN: %same-as-plain --foreign-object=PLAIN --library=KEY -fPIC -DKEY_APART
// RUN: rm -rf %t && mkdir %t && %plain-cxx -O2 -fPIC -I%support -DPLAIN -c %s -o %t/plain.o
// RUN: %bailey-cxx -fPIC -I%support -Dmain=run -shared %s %t/plain.o -o %t/libboth.so
// RUN: echo 'int run(); int main() { return run(); }' | %bailey-cxx -x c++ - -x none %t/libboth.so -o %t/main
// RUN: %t/main | grep -x '7 7'
#include "ordinary.h"

struct Shape {
    virtual int sides() const;
};

const Shape *plainShape();

#if defined(PLAIN) && defined(FROM_DATA)
static Shape constant;
const Shape *plainShape() {
    return &constant;
}
#elif defined(PLAIN)
const Shape *plainShape() {
    return new Shape;
}
#else
#if defined(KEY) || !defined(KEY_APART)
int Shape::sides() const {
    return 7;
}
#endif
#ifndef KEY
int main() {
    const Shape *volatile own = new Shape;
    printf("%d %d\n", own->sides(), plainShape()->sides());
    return 0;
}
#endif
#endif
