// Debian's own builds of real libraries, with no warm-up.
// RUN: %bailey-cxx -std=c++17 -O1 -pthread -I%support -I%S/../../examples/domains/libraries %s -o %t
// With no domain, each planted fault ends the process.
// RUN: %t bare
// RUN: %on-keys %t 2>&1 | FileCheck %s
// CHECK-COUNT-7: {{^}}survived
#include "ordinary.h"

#include "jobs.hpp"

#include <bailey/domain.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

constexpr int FAULTS = 10000, WARM_UP = 200, THREADS = 4;

// The counts in statm lag on some kernels, and include code that is read in ahead.
long resident_pages() {
    std::ifstream totals("/proc/self/smaps_rollup");
    long kib = 0;
    for (std::string word; totals >> word && word != "Anonymous:";) {
    }
    REQUIRE(totals >> kib);
    return kib / 4;
}

long count_descriptors() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

void gives_the_same_from_threads(const Job &job) {
    const std::string input = job.make_input(100);
    long found[THREADS] = {};
    std::vector<std::thread> threads;
    for (long &result : found) {
        threads.emplace_back([&] {
            bailey::domain domain;
            Work work = job.prepare(domain.handle());
            result = domain.call([&] { return work(input, false); }).value();
            std::thread([&] { REQUIRE(domain.call([&] { return work(input, false); }).value() == result); }).join();
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    long expected = job.prepare(nullptr)(input, false);
    for (long result : found)
        REQUIRE(expected && result == expected);
}

void survives_faults(const Job &job) {
    const std::string input = job.make_input(2);
    bailey::domain domain;
    Work work = job.prepare(domain.handle());
    long pages = 0, descriptors = count_descriptors(), expected = job.prepare(nullptr)(input, false);
    for (int fault = 0; fault < FAULTS; fault++) {
        if (fault == WARM_UP)
            pages = resident_pages();
        REQUIRE(domain.call([&] { return dup(STDIN_FILENO), work(input, true); }).fault().cause == BAILEY_FAULT_SIGNAL);
        if (fault % 100 == 0)
            REQUIRE(domain.call([&] { return work(input, false); }).value() == expected);
    }
    // A leak of malloc's smallest block at each fault would be 38 pages.
    REQUIRE(resident_pages() <= pages + 16 && count_descriptors() == descriptors);
    std::fprintf(stderr, "survived: %s\n", job.name);
}

void dies_without_a_domain(const Job &job) {
    const std::string input = job.make_input(2);
    Work work = job.prepare(nullptr);
    REQUIRE(work(input, false));
    pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {};
        setrlimit(RLIMIT_CORE, &no_core);
        work(input, true);
        _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

} // namespace

int main(int argc, char **) {
    for (const Job &job : jobs) {
        if (argc > 1) {
            dies_without_a_domain(job);
        } else {
            gives_the_same_from_threads(job);
            survives_faults(job);
        }
    }
}
