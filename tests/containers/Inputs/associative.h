// One random operation on any of the eight maps and sets.
#ifndef BAILEY_TESTS_ASSOCIATIVE_H
#define BAILEY_TESTS_ASSOCIATIVE_H

#include "twins.h"

template <class Plain> constexpr bool is_map = !std::is_same_v<typename Plain::key_type, typename Plain::value_type>;

template <class Plain>
constexpr bool has_unique_keys = !std::is_same_v<decltype(std::declval<Plain &>().emplace()), typename Plain::iterator>;

template <class Plain> void shared_step(twins<Plain> &t) {
    const auto key = any<typename Plain::key_type>::make();
    const auto value = any<typename Plain::value_type>::make();
    // Long spells of growth and of decline reach deep trees, rehashes and empty tables.
    bool growing = current_step / 500 % 2 == 0;
    switch (below(3) == 0 ? (growing ? 0 : 1) : below(7)) {
    case 0:
        return BOTH(a.insert(value), a.size());
    case 1:
        return BOTH(a.erase(key));
    case 2:
        return BOTH(a.count(key) + 100 * (a.find(key) == a.end()));
    case 3:
        return t.both([&](const auto &a, auto &) {
            auto range = a.equal_range(key);
            return std::distance(range.first, range.second);
        });
    case 4:
        return BOTH(*a.emplace_hint(a.find(key), value) == value);
    case 5:
        if (!growing && below(8) == 0)
            t.both([&](auto &a, auto &) {
                for (auto at = a.begin(); at != a.end();)
                    at = *at < value ? a.erase(at) : std::next(at);
            });
        else if (below(100) == 0)
            BOTH(growing ? a.insert(b.begin(), b.end()) : a.clear());
        return;
    default:
        if constexpr (is_map<Plain> && has_unique_keys<Plain>) {
            BOTH(a.at(key) == value.second);
            BOTH(a.try_emplace(key, value.second).second);
            BOTH(void(a[key] = value.second));
            BOTH(a.insert_or_assign(value.first, value.second).second);
        }
    }
}

#endif
