// Vectors, strings and optionals behave as their standard twins, with no alarm, even when allocations fail.
// RUN: %bailey-cxx -std=c++17 -O0 %s -o %t && %t
// RUN: %bailey-cxx -std=c++17 -O2 %s -o %t && %t
#include "Inputs/twins.h"

#include <algorithm>

template <class T> void vector_step(twins<std::vector<T>> &t) {
    const T value = any<T>::make();
    const std::vector<T> values = any<std::vector<T>>::make();
    std::size_t size = t.plain.size(), at = below(size + 1), count = below(std::min<std::size_t>(size - at, 4) + 1);
    switch (below(size == 0 ? 10 : 16)) {
    case 0:
        return BOTH(a.push_back(value));
    case 1:
        return BOTH(a.emplace(a.begin() + at, value) == a.end() - 1);
    case 2:
        return BOTH(void(a.insert(a.begin() + at, count, value)));
    case 3:
        return BOTH(void(a.insert(a.cbegin() + at, values.begin(), values.end())));
    case 4:
        return BOTH(a.erase(a.begin() + at, a.begin() + at + count) - a.begin());
    case 5:
        return BOTH(at % 2 ? a.resize(size + 2, value) : a.resize(size - count + 1));
    case 6:
        return BOTH(at % 2 ? a.reserve(size + at) : a.shrink_to_fit());
    case 7:
        return BOTH(a.at(at) == value);
    case 8:
        return t.require_same_order();
    case 9:
        return below(8) ? void() : BOTH(count ? a.assign(values.begin(), values.end()) : a.clear());
    case 10:
        return BOTH(a.pop_back());
    case 11:
        return BOTH(void(a[at % size] = value));
    case 12:
        return BOTH(a.push_back(a.front()));
    case 13:
        return BOTH(a.erase(a.begin() + at % size) - a.begin());
    case 14:
        return BOTH(std::reverse(a.rbegin(), a.rend()), a.back() == value);
    default:
        if constexpr (std::is_same_v<T, int>)
            BOTH(std::sort(a.begin(), a.end()));
    }
}

static void string_step(twins<std::string> &t) {
    const std::string text = any<std::string>::make();
    const char letter = static_cast<char>('0' + below(10));
    // One index in several is out of range.
    std::size_t size = t.plain.size(), at = below(size + 3), count = below(20);
    switch (below(size == 0 ? 20 : 26)) {
    case 0:
        return BOTH(a.push_back(letter));
    case 1:
        return BOTH(a.append(text).size());
    case 2:
        return BOTH((size < 40 ? a += a : a += letter).size());
    case 3:
        return BOTH(a.insert(at, text).size());
    case 4:
        return BOTH(a.insert(at, count, letter).size());
    case 5:
        return BOTH(a.replace(at, count, text).size());
    case 6:
        return BOTH(a.replace(at, count, a.c_str() + size / 2).size());
    case 7:
        return BOTH(a.erase(at, count).size());
    case 8:
        return BOTH(a.resize(count, letter));
    case 9:
        return BOTH(count % 2 ? a.reserve(size + count) : a.shrink_to_fit());
    case 10:
        return BOTH(count % 2 ? a.clear() : void(a = text));
    case 11:
        return BOTH(a.find(text, at) + 1000 * a.rfind(text, at));
    case 12:
        return BOTH(a.find(letter, at) + 1000 * a.rfind(letter) + a.rfind("", at));
    case 13:
        return BOTH(a.find_first_of("123", at) + 1000 * a.find_last_of("123", at));
    case 14:
        return BOTH(a.find_first_not_of('x', at) + 1000 * a.find_last_not_of('x', at));
    case 15:
        return BOTH(std::hash<std::string>()(a.substr(at, count) + b + letter));
    case 16:
        return BOTH((a.compare(text) < 0) + 2 * (a.compare(at, count, text) < 0));
    case 17:
        return BOTH(a.at(at) + a[size]);
    case 18:
        return t.require_same_order();
    case 19:
        return BOTH(a.append(b.rbegin(), b.rbegin() + b.size() / 4).size());
    case 20:
        return BOTH(a.pop_back());
    case 21:
        return BOTH(a[at % size] = letter);
    case 22:
        return BOTH(std::sort(a.begin(), a.end()));
    case 23:
        return BOTH(a.erase(a.begin() + at % size) - a.begin());
    case 24:
        return BOTH(*a.insert(a.begin() + at % size, a.back()));
    default:
        return BOTH(a.erase(std::remove(a.begin(), a.end(), letter), a.end()) - a.begin());
    }
}

template <class T> void optional_step(twins<std::optional<T>> &t) {
    const T value = any<T>::make();
    switch (below(7)) {
    case 0:
        return BOTH(void(a = value));
    case 1:
        return BOTH(a.emplace(value) == value);
    case 2:
        return BOTH(a.reset());
    case 3:
        return BOTH(void(a = std::nullopt));
    case 4:
        return BOTH(a.value() == value);
    case 5:
        return BOTH((a.value_or(value) == value) + 2 * (a < value) + 4 * (std::nullopt == a));
    default:
        return t.require_same_order();
    }
}

// Owners cannot be copied, so they are compared by what they point to.
static void owners() {
    using owner = std::unique_ptr<std::string>;
    current_name = "vector<unique_ptr<string>>";
    bailey::checked<std::vector<owner>> checked(8);
    std::vector<owner> plain(8);
    for (current_step = 0; current_step < 2000; current_step++) {
        std::size_t i = below(8), j = below(8), choice = below(6);
        const std::string text = any<std::string>::make();
        auto step = [&](auto &all) {
            if (choice == 0)
                all[i] = std::make_unique<std::string>(text);
            else if (choice == 1)
                all[i] = std::move(all[j]);
            else if (choice == 2)
                all[i].swap(all[j]);
            else if (choice == 3)
                all[i].reset(all[j].release());
            else if (choice == 4 && all[i])
                all[i]->append(text);
            else if (i == j)
                all = std::vector<owner>(std::move(all));
        };
        step(checked);
        step(plain);
        for (std::size_t index = 0; index < 8; index++)
            REQUIRE(plain[index] ? *checked[index] == *plain[index] : checked[index] == nullptr);
    }
}

int main() {
    using nested = std::pair<std::string, std::optional<std::vector<long double>>>;
    twins<std::vector<int>>().run("vector<int>", 4000, vector_step<int>);
    twins<std::vector<bool>>().run("vector<bool>", 2000, vector_step<bool>);
    twins<std::vector<nested>>().run("vector<nested>", 2000, vector_step<nested>);
    twins<std::string>().run("string", 20000, string_step);
    twins<std::optional<std::string>>().run("optional<string>", 2000, optional_step<std::string>);
    owners();
}
