// A return inside a library is checked only if the library is named.
// RUN: mkdir -p %t.lib && %gcc -O2 -shared -fPIC -DLIBRARY %s -o %t.lib/libparse.so
// RUN: %gcc -O2 %s -L%t.lib -lparse -Wl,-rpath,%t.lib -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: %paths -- %t | FileCheck %s --check-prefix=PLAIN
// RUN: not %paths --paths-library libparse.so -- %t 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: diverted
// CHECK: bailey: path: return to a place other than its call in parse (libparse.so+
#include "paths.h"

#ifdef LIBRARY
void parse(void) {
    DIVERT_RETURN(leave_marker);
}
#else
void parse(void);

int main(void) {
    parse();
    puts("returned");
}
#endif
