// The unordered maps and sets behave as their standard twins, with no alarm, even when allocations fail.
// RUN: %bailey-cxx -std=c++17 -O0 %s -o %t && %t
// RUN: %bailey-cxx -std=c++17 -O2 %s -o %t && %t
#include "Inputs/associative.h"

// It has state, which moves the table's fields, and many collisions.
struct weak_hash {
    short modulus = 37;
    std::size_t operator()(const std::pair<bool, int> &key) const { return key.second % modulus; }
};

template <class Plain> void step(twins<Plain> &t) {
    std::size_t count = below(200);
    switch (below(60)) {
    case 0:
        return BOTH(a.rehash(count), a.bucket_count() >= count);
    case 1:
        return BOTH(a.reserve(count), a.load_factor() <= a.max_load_factor());
    case 2:
        return BOTH(a.max_load_factor(0.5f * static_cast<float>(1 + count % 8)));
    default:
        return shared_step(t);
    }
}

template <class Plain> void run(const char *name) {
    twins<Plain>().run(name, 3000, step<Plain>);
}

int main() {
    run<std::unordered_map<std::string, std::optional<int>>>("unordered_map");
    run<std::unordered_multimap<unsigned char, std::string>>("unordered_multimap");
    run<std::unordered_set<std::pair<bool, int>, weak_hash>>("unordered_set");
    run<std::unordered_multiset<int>>("unordered_multiset");
}
