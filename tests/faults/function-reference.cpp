// A member that is a reference to a function gets the entry check: it cannot be aimed at the middle of a function.
// RUN: %plain-cxx -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cxx -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cxx -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

struct Client {
    char name[16];
    void (&greet)();
};

extern "C" void print_marker() {
    diverted();
}

// Entered at `past_the_entry`, this prints the marker and returns as any function would.
extern "C" const char past_the_entry[];
extern "C" __attribute__((naked)) void enclosing_function() {
    asm("nop\n"
        "past_the_entry: jmp print_marker");
}

NOINLINE void greet(const Client &client) {
    client.greet();
}

int main() {
    Client client = {"a", intended};
    greet(client);
    write_word(client.name, sizeof client.name, reinterpret_cast<uintptr_t>(past_the_entry));
    greet(client);
}
