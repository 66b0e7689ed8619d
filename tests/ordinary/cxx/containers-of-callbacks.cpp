// Function pointers are the values of maps, pairs and tuples, and the comparison of a map.
// RUN: %same-as-plain
#include "ordinary.h"
#include <map>
#include <tuple>
#include <utility>

static bool descending(int a, int b) {
    return a > b;
}

NOINLINE std::pair<operation, int> lookup(int n) {
    return {nth_operation(n), n};
}

int main() {
    std::map<int, operation, bool (*)(int, int)> table({{1, twice}, {2, square}}, descending);
    table[3] = negate;
    table[4];
    auto copy = table;
    table.clear();
    for (auto &[key, function] : copy)
        printf("%d %d\n", key, function ? function(5) : 0);

    operation chosen;
    int input;
    std::tie(chosen, input) = lookup(7);
    auto [second, ignored] = lookup(5);
    std::tuple<operation, operation> both(chosen, std::exchange(second, twice));
    printf("%d %d %d\n", std::get<0>(both)(input), std::get<1>(both)(ignored), second(1));
}
