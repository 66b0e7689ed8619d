// The owner and the scope guard close and destroy on every path.
// RUN: %plain -c %S/Inputs/plain_vault.c -o %t.o && %plain-cxx %s %t.o -o %t.plain
// RUN: %t.plain | FileCheck %s --check-prefix=PLAIN
// PLAIN: written after the scope
// RUN: %bailey-cxx -std=c++11 -Wall -Wextra -Werror -O2 -fbailey-guard=all %s -o %t
// RUN: BAILEY_OPTIONS=vaults=guard %aborts %t | FileCheck %s
// RUN: BAILEY_OPTIONS=vaults=pages %aborts %t | FileCheck %s
// RUN: %aborts %on-keys env BAILEY_OPTIONS=vaults=pkey %t | FileCheck %s
// RUN: echo '#include <bailey/vault.hpp>' | %plain-cxx -fno-exceptions -fsyntax-only -x c++ -
// CHECK: bailey_vault_create: Invalid argument
// CHECK-NEXT: viewed 42
// CHECK-NEXT: bailey: vault: write to a closed vault
#include <bailey/vault.hpp>
#include <cstdio>

struct Key {
    int rounds;
};

int main() {
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    try {
        bailey::vault empty(0);
    } catch (const std::system_error &error) {
        std::puts(error.what());
    }

    // More than there are keys, so each must be destroyed.
    bailey::vault owner;
    for (int round = 0; round < 20; round++)
        owner = bailey::vault(sizeof(Key), round == 19 ? BAILEY_VAULT_READABLE : 0);
    bailey::vault moved(std::move(owner));
    if (owner || !moved)
        return 1;

    volatile Key *kept = nullptr;
    try {
        bailey::vault_scope<Key> key(moved);
        bailey::vault_scope<>(moved.handle())[0] = 40;
        key->rounds += 2;
        kept = key.get();
        throw 0;
    } catch (int) {
        std::printf("viewed %d\n", moved.view<Key>()->rounds);
    }
    kept->rounds = 0;
    std::puts("written after the scope");
}
