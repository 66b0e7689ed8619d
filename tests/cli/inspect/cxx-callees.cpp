// C++ callees are demangled, and one that is hardened is not listed, even after stripping.
// RUN: %bailey-cxx -c %s -o %t.o && %bailey inspect --all %t.o | FileCheck %s
// CHECK: a slot is passed to hooks::clear(hooks::Table*)
// RUN: %bailey-cxx -DCALLEE %s %t.o -s -o %t && %bailey inspect --all %t | FileCheck %s --check-prefix=LINKED
// LINKED: hardened executable
// LINKED-NOT: relaxed places

namespace hooks {
struct Table {
    void (*run)();
};
void clear(Table *table);
} // namespace hooks

#ifdef CALLEE
void hooks::clear(Table *table) {
    table->run = nullptr;
}
#else
int main() {
    hooks::Table table;
    hooks::clear(&table);
}
#endif
