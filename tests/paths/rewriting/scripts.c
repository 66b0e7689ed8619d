// A script's interpreter is what gets checked, however it is reached.
// RUN: rm -rf %t && mkdir %t && cd %t && %gcc -O0 %s -o interpreter
// RUN: script() { echo "$2" >$1 && chmod +x $1; }
// RUN: script direct '#! ./interpreter' && script nested '#!./direct' && script found '#!/usr/bin/env ./interpreter'
// RUN: checks() { ./$1 fault | grep diverted && %paths -- ./$1 | grep "given ./$1" && \
// RUN:     not %paths -- ./$1 fault 2>&1 | FileCheck %s --implicit-check-not=diverted; }
// RUN: checks direct && checks nested && checks found
// CHECK: bailey: path:
//
// RUN: fails() { { %paths -- ./$1 2>&1 && return 1; test $? = $2; } | grep "$3"; }
// RUN: script empty '#!' && fails empty 126 'its #! line names no interpreter'
// RUN: script circle '#!./circle' && fails circle 126 'too many levels deep'
// RUN: script orphan '#!/absent' && fails orphan 127 'No such file'
// RUN: head -c 5000 interpreter >cut && chmod +x cut
// RUN: script damaged '#!./cut' && fails damaged 126 'cut: truncated or damaged'
#include "paths.h"

OPAQUE static void overflow(void) {
    DIVERT_RETURN(leave_marker);
}

int main(int count, char **arguments) {
    if (!strcmp(arguments[count - 1], "fault"))
        overflow();
    printf("given %s\n", arguments[count - 1]);
    return 0;
}
