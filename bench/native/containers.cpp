// Times each checked container against its standard twin. Usage: containers [ROUNDS]
// Prints one line for each operation in each round: NAME, then nanoseconds for the checked and the standard type.
#include <bailey/data.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

namespace {

constexpr int element_count = 1000;
constexpr int passes = 20;

std::vector<int> numbers;
std::vector<std::string> words;

struct measurement {
    double nanoseconds;
    long checksum;
};

// Makes the optimiser forget what it knows of an object.
template <class T> void touch(T &object) {
    asm volatile("" : : "r"(&object) : "memory");
}

// A pass does one operation for each element.
template <class Pass> measurement time_passes(Pass pass) {
    long checksum = pass();
    auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < passes; round++)
        checksum += pass();
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    return {elapsed.count() / (passes * element_count), checksum};
}

template <class T, class Keys, class Step> measurement time_each(T &object, const Keys &keys, Step step) {
    return time_passes([&] {
        long checksum = 0;
        for (const auto &key : keys) {
            touch(object);
            checksum += step(key);
        }
        return checksum;
    });
}

template <class T> measurement increment() {
    T counter = 0;
    return time_each(counter, numbers, [&](int) -> long { return ++counter; });
}

template <class T> measurement push_back() {
    return time_passes([] {
        T sequence;
        for (int number : numbers)
            sequence.push_back(static_cast<char>(number));
        touch(sequence);
        return static_cast<long>(sequence.size());
    });
}

template <class T> measurement read_by_index() {
    T sequence(numbers.begin(), numbers.end());
    return time_each(sequence, numbers, [&](int index) -> long { return sequence[index]; });
}

template <class T> measurement sort() {
    return time_passes([]() -> long {
        T sequence(numbers.begin(), numbers.end());
        std::sort(sequence.begin(), sequence.end());
        return sequence[element_count / 2];
    });
}

template <class T> measurement compare() {
    T text = words[0];
    return time_each(text, words, [&](const std::string &word) { return text == word; });
}

template <class T> measurement assign() {
    T text;
    return time_each(text, words, [&](const std::string &word) { return (text = word).size(); });
}

template <class T> measurement emplace_and_read() {
    T maybe;
    return time_each(maybe, numbers, [&](int number) -> long {
        maybe.emplace(number);
        touch(maybe);
        return *maybe;
    });
}

template <class T> measurement dereference() {
    T owner = std::make_unique<int>(1);
    return time_each(owner, numbers, [&](int) -> long { return *owner; });
}

template <class T, const auto &Keys> T filled() {
    T table;
    for (const auto &key : Keys)
        table[key] = 1;
    return table;
}

template <class T, const auto &Keys> measurement find() {
    T table = filled<T, Keys>();
    return time_each(table, Keys, [&](const auto &key) -> long { return table.find(key)->second; });
}

template <class T> measurement erase_and_insert() {
    T table = filled<T, numbers>();
    return time_each(table, numbers, [&](int key) {
        long erased = static_cast<long>(table.erase(key));
        table[key] = key;
        return erased;
    });
}

template <class T> measurement iterate() {
    T table = filled<T, numbers>();
    return time_passes([&] {
        long sum = 0;
        touch(table);
        for (const auto &element : table)
            sum += element.second;
        return sum;
    });
}

struct benchmark {
    const char *name;
    measurement (*checked)();
    measurement (*standard)();
};

using int_vector = std::vector<int>;
using int_map = std::map<int, int>;
using word_map = std::map<std::string, int>;
using int_table = std::unordered_map<int, int>;
using word_table = std::unordered_map<std::string, int>;

#define TWINS(name, operation, type) {name, operation<bailey::checked<type>>, operation<type>}
#define TWINS_WITH(name, operation, type, keys) {name, operation<bailey::checked<type>, keys>, operation<type, keys>}

const benchmark benchmarks[] = {
    TWINS("int increment", increment, int),
    TWINS("optional<int> emplace and read", emplace_and_read, std::optional<int>),
    TWINS("unique_ptr<int> read", dereference, std::unique_ptr<int>),
    TWINS("string push_back", push_back, std::string),
    TWINS("string assign", assign, std::string),
    TWINS("string compare", compare, std::string),
    TWINS("vector<int> push_back", push_back, int_vector),
    TWINS("vector<int> index", read_by_index, int_vector),
    TWINS("vector<int> sort", sort, int_vector),
    TWINS_WITH("map<int,int> find", find, int_map, numbers),
    TWINS("map<int,int> erase and insert", erase_and_insert, int_map),
    TWINS("map<int,int> iterate", iterate, int_map),
    TWINS_WITH("map<string,int> find", find, word_map, words),
    TWINS_WITH("unordered_map<int,int> find", find, int_table, numbers),
    TWINS("unordered_map<int,int> erase and insert", erase_and_insert, int_table),
    TWINS("unordered_map<int,int> iterate", iterate, int_table),
    TWINS_WITH("unordered_map<string,int> find", find, word_table, words),
};

} // namespace

int main(int argc, char **argv) {
    char *rest = nullptr;
    long rounds = argc > 1 ? std::strtol(argv[1], &rest, 10) : 20;
    if (argc > 2 || rounds < 1 || (rest && *rest != '\0')) {
        std::fprintf(stderr, "usage: %s [ROUNDS], where ROUNDS is a positive number\n", argv[0]);
        return 2;
    }

    numbers.resize(element_count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), std::minstd_rand());
    for (int number : numbers)
        words.push_back("user-" + std::to_string(number) + "@example.org");

    for (long round = 0; round < rounds; round++) {
        for (const benchmark &each : benchmarks) {
            measurement checked{}, standard{};
            if (round % 2 == 0)
                checked = each.checked(), standard = each.standard();
            else
                standard = each.standard(), checked = each.checked();
            if (checked.checksum != standard.checksum) {
                std::fprintf(stderr, "%s: the checked and standard types disagree\n", each.name);
                return 1;
            }
            std::printf("%s\t%.2f\t%.2f\n", each.name, checked.nanoseconds, standard.nanoseconds);
        }
    }
}
