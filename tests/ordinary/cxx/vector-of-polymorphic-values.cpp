// Vectors of polymorphic values, and of bare function pointers, grow, sort, rotate and shrink.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <algorithm>
#include <vector>

struct Item {
    int key;
    operation transform;
    explicit Item(int n) : key(n * 37 % 101), transform(nth_operation(n)) {}
    virtual int rank() const { return transform(key); }
};

NOINLINE int rank(const Item &item) {
    return item.rank();
}
NOINLINE int rank(const operation &function) {
    return function(5);
}

template <class Value, class Make> void exercise(Make make) {
    std::vector<Value> values;
    for (int i = 0; i < 300; i++)
        values.push_back(make(i));
    std::sort(values.begin(), values.end(), [](const Value &a, const Value &b) { return rank(a) < rank(b); });
    std::rotate(values.begin(), values.begin() + 70, values.end());
    values.insert(values.begin() + 5, 20, make(1));
    values.erase(values.begin() + 50, values.begin() + 90);
    unsigned digest = 0;
    for (const Value &value : std::vector<Value>(values))
        digest = digest * 31 + rank(value);
    printf("%u\n", digest);
}

int main() {
    exercise<Item>([](int n) { return Item(n); });
    exercise<operation>(nth_operation);
}
