// A relative report file is still found after chdir and closing every descriptor, and no other file gets the report.
// RUN: rm -rf %t && mkdir -p %t/elsewhere && cd %t && %bailey-cc -O2 %s -o program
// RUN: BAILEY_OPTIONS=report=report.jsonl %aborts ./program
// RUN: %records report.jsonl | FileCheck %s
// RUN: test "$(ls elsewhere)" = own && test ! -s elsewhere/own
// CHECK: kind=function-pointer
// CHECK: records=1
#include "../faults/Inputs/fault.h"

#include <fcntl.h>

int main(void) {
    if (chdir("elsewhere") != 0)
        return 1;
    closefrom(3);
    for (int index = 0; index < 500; index++)
        if (open("own", O_WRONLY | O_CREAT, 0600) < 0)
            return 1;

    struct session session = {"a", intended};
    overflow(&session);
    greet(&session);
}
