// A global scalar is valid before any constructor and after every destructor, and threads may share const access.
// RUN: %bailey-cxx -O0 -pthread %s -o %t && %t
// RUN: %bailey-cxx -O2 -pthread -static %s -o %t && %t
#include <bailey/data.hpp>

#include <cassert>
#include <thread>

using bailey::checked;

extern checked<int> limit;

static struct early_and_late {
    early_and_late() { assert(limit == 5); }
    ~early_and_late() { assert(limit == 6); }
} witness;

checked<int> limit = 5;
static constexpr checked<long double> half = 0.5L;
static thread_local checked<short> visits = 1;
static thread_local checked<std::string> trail = "start";

static const checked<std::map<std::string, std::unordered_set<int>>> groups{
    {"a name too long to be a short string", {1, 2}}, {"staff", {3}}};

static void read_groups() {
    for (int round = 0; round < 1000; round++) {
        auto copy = groups;
        assert(copy == groups && groups.at("staff").contains(3));
        visits++;
        trail += '.';
    }
    assert(visits == 1001 && trail.size() == 1005 && half == 0.5L);
}

int main() {
    std::thread first(read_groups), second(read_groups);
    read_groups();
    first.join();
    second.join();
    limit++;
}
