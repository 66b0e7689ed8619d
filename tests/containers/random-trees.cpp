// The ordered maps and sets behave as their standard twins, with no alarm, even when allocations fail.
// RUN: %bailey-cxx -std=c++17 -O0 %s -o %t && %t
// RUN: %bailey-cxx -std=c++17 -O2 %s -o %t && %t
#include "Inputs/associative.h"

template <class Plain> void step(twins<Plain> &t) {
    const auto key = any<typename Plain::key_type>::make();
    const auto value = any<typename Plain::value_type>::make();
    std::size_t size = t.plain.size(), at = below(size + 1), count = below(std::min<std::size_t>(size - at, 3) + 1);
    switch (below(12)) {
    case 0:
        return BOTH(std::distance(a.begin(), a.lower_bound(key)) + 1000 * std::distance(a.upper_bound(key), a.end()));
    case 1:
        return BOTH(void(a.insert(std::next(a.begin(), at), value)));
    case 2:
        return BOTH(a.erase(std::next(a.begin(), at), std::prev(a.end(), size - at - count)) == a.end());
    case 3:
        REQUIRE(std::equal(t.checked.rbegin(), t.checked.rend(), t.plain.rbegin(), t.plain.rend()));
        return t.require_same_order();
    default:
        return shared_step(t);
    }
}

template <class Plain> void run(const char *name, int steps) {
    twins<Plain>().run(name, steps, step<Plain>);
}

// Deep trees need every kind of rotation. A link changed without a record would be reported as the tree is destroyed.
static void deep_trees() {
    current_name = "deep set<int>";
    bailey::checked<std::set<int>> checked;
    std::set<int> plain;
    for (current_step = 0; current_step < 60000; current_step++) {
        int key = static_cast<int>(below(4) ? below(8000) : current_step / 8);
        if (below(4) < (current_step / 15000 % 2 ? 1u : 3u))
            REQUIRE(checked.insert(key).second == plain.insert(key).second);
        else
            REQUIRE(checked.erase(key) == plain.erase(key));
    }
    REQUIRE(checked == plain);
}

int main() {
    run<std::map<std::string, std::pair<int, bool>>>("map", 3000);
    run<std::multimap<short, std::vector<int>, std::greater<>>>("multimap", 3000);
    run<std::set<std::pair<bool, int>>>("set", 3000);
    run<std::multiset<unsigned char>>("multiset", 3000);
    deep_trees();
}
