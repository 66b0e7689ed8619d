// <bailey/domain.hpp>
// RUN: %bailey-cxx -std=c++17 -Wall -Wextra -Wpedantic -Werror -O2 -I%support %s -o %t && %on-keys %t
// RUN: %bailey-cxx -std=c++20 -O1 -fbailey-guard -I%support %s -o %t.guarded && %t.guarded
// RUN: %bailey-cxx -std=c++17 -fno-exceptions -fbailey-guard -I%support %s -o %t.aborting
// RUN: %aborts %t.aborting | FileCheck %s
// CHECK: bailey_domain_call: Bad file descriptor
#include "ordinary.h"

#include <array>
#include <bailey/data.h>
#include <bailey/domain.hpp>
#include <bailey/vault.hpp>
#include <numeric>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif

namespace {

struct alignas(4096) Page {
    int numbers[1024];
};
Page page, other_page;
volatile int forbidden;

int answer() {
    return 42;
}

template <typename F> void fails_with([[maybe_unused]] int error, F misuse) {
#ifdef __cpp_exceptions
    try {
        misuse();
    } catch (const std::system_error &thrown) {
        REQUIRE(thrown.code() == std::error_code(error, std::generic_category()));
        return;
    }
#else
    misuse();
#endif
    std::exit(1);
}

void results_of_any_size(unsigned flags) {
    enum class Verdict : signed char { bad = -1 };
    struct Reply {
        explicit Reply(int code) : status(code) {}
        BAILEY_CHECKED int status;
        int (*next)() = answer;
    };
    bailey::domain domain(flags);
    REQUIRE(domain.call([] {}) && domain.call(answer).value() == 42 && *domain.call(&answer) == 42);
    REQUIRE(*domain.call([] { return true; }) && *domain.call([] { return Verdict::bad; }) == Verdict::bad);
    REQUIRE(*domain.call([] { return -2.5f; }) == -2.5f && *domain.call([] { return 0.1L; }) == 0.1L);
    REQUIRE(*domain.call([] { return &page; }) == &page && domain.call([] { return &answer; }).value()() == 42);
    REQUIRE(*domain.call([count = 1]() mutable { return ++count; }) == 2);

    auto reply = domain.call([] { return Reply(200); });
    REQUIRE(reply && reply.fault().cause == BAILEY_FAULT_NONE && reply->status == 200 && reply->next() == 42);
    auto large = domain.call([] {
        std::array<int, 3000> numbers;
        std::iota(numbers.begin(), numbers.end(), 0);
        return numbers;
    });
    REQUIRE(large->back() == 2999);
}

void faults_are_results() {
    bailey::domain domain;
    auto nothing = domain.call([] { forbidden = 1; });
    auto number = domain.call([] { return forbidden = 1, 2; });
    auto object = domain.call([] { return std::abort(), std::array<int, 9>(); });
    REQUIRE(!nothing && nothing.fault().cause == BAILEY_FAULT_ACCESS && nothing.fault().address == &forbidden);
    REQUIRE(!number && number.value_or(7) == 7 && number.fault().rollbacks == 2);
    REQUIRE(!object && object.fault().cause == BAILEY_FAULT_ABORT && domain.last_fault().rollbacks == 3);
    REQUIRE(forbidden == 0);
}

void loans() {
    bailey::domain domain;
    std::vector<Page> pages(2);
    auto fill = [&](int value) { page.numbers[0] = other_page.numbers[1] = pages[1].numbers[2] = value; };
    REQUIRE(domain.call([&] { fill(1); }, bailey::lend(page), bailey::lend(other_page.numbers), bailey::lend(pages)));
    REQUIRE(!domain.call([&] { fill(2); }, bailey::lend(&page, 1), bailey::lend(other_page)));
    REQUIRE(page.numbers[0] == 1 && other_page.numbers[1] == 1 && pages[1].numbers[2] == 1);
    REQUIRE(!domain.call([&] { pages.clear(); }, bailey::lend(pages)) && pages.size() == 2);
#if __cplusplus >= 202002L
    int few[3] = {};
    REQUIRE(domain.call([&] { few[1] = 1; }, bailey::lend(std::span(few).first(2))));
    REQUIRE(!domain.call([&] { few[2] = 1; }, bailey::lend(std::span(few).first(2))));
#endif
}

void ownership() {
    // More than there are keys, so each must be destroyed.
    bailey::domain owner(nullptr);
    for (int round = 0; round < 20; round++)
        owner = bailey::domain();
    bailey::domain domain(std::move(owner)), data(BAILEY_DOMAIN_DATA);
    REQUIRE(!owner && domain && domain.mechanism());
    REQUIRE(*domain.call([] { return *bailey::domain().call(answer); }) == 42);
    REQUIRE(*domain.call([] { return bailey::domain().call([] { return std::array{1, 2, 3}; })->back(); }) == 3);

    int *shared = data.allocate<int>(4);
    domain.grant(data, BAILEY_DOMAIN_WRITE);
    REQUIRE(domain.call([=] { shared[3] = 5; }) && shared[3] == 5);
    data.deallocate(shared);

    domain.reset();
    auto *numbers = *domain.call([] { return new std::vector<int>(100, 7); });
    domain.merge();
    numbers->push_back(8);
    REQUIRE(!domain && numbers->front() == 7);
    delete numbers;
}

void errors() {
    fails_with(EBADF, [] { (void)bailey::domain(nullptr).call([] { return page; }); });
    fails_with(EINVAL, [] { bailey::domain(~0u); });
    fails_with(ECANCELED, [] { bailey::domain().call([] { return forbidden = 1, 2; }).value(); });
    fails_with(ENOMEM, [] { bailey::domain().allocate<long>(SIZE_MAX / 8 + 2); });
    bailey_domain_options options = {};
    options.heap_limit = 1 << 20;
    fails_with(ENOMEM, [=] { bailey::domain(options).allocate(2 << 20); });
}

} // namespace

int main() {
    results_of_any_size(0);
    results_of_any_size(BAILEY_DOMAIN_TRANSIENT);
    if (std::strcmp(bailey::domain().mechanism(), "pkey") == 0)
        results_of_any_size(BAILEY_DOMAIN_SEALED);
    faults_are_results();
    loans();
    ownership();
    errors();
}
