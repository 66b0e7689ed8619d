// bailey_domain_symbol, on libraries that are built in each way that matters to a loader.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %bailey-cxx -O2 -pthread -I%support %s -o program
// RUN: %bailey-cxx -O2 -pthread -fbailey-guard -I%support %s -o guarded
// RUN: greeter() { %plain-cxx -std=c++20 -O2 -fPIC -shared %S/Inputs/greeter.cpp -L. -lcounter -Wl,-rpath,%t -o libgreeter.so "$@"; }
// RUN: counter="-O2 -fPIC -shared %S/Inputs/counter.c -o libcounter.so"
// RUN: %plain -shared -x c -o libfaulty.so - <<< '__attribute__((constructor)) void start(void) { extern char **environ; *environ = "MARKER=1"; }'
//
// RUN: %plain $counter && greeter && %on-keys ./program %t 2>&1 | FileCheck %s
// With no domain, and a plain library, each fault takes effect.
// RUN: not --crash ./program %t bare 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: {{^}}MARKER
// BARE-NEXT: terminate called
// A domain on guard changes to keys for a library that guard could not confine.
// RUN: %on-keys ./guarded %t 2>&1 | FileCheck %s
// RUN: %plain $counter -ftls-model=initial-exec -Wl,-z,norelro,-z,pack-relative-relocs && %on-keys ./program %t 2>&1 | FileCheck %s
// RUN: %plain $counter -ftls-model=initial-exec -fuse-ld=lld -fno-plt && %on-keys ./program %t 2>&1 | FileCheck %s
// RUN: %plain $counter -mtls-dialect=gnu2 -fuse-ld=lld && greeter -static-libgcc && %on-keys ./program %t 2>&1 | FileCheck %s
// RUN: %bailey-cc $counter && %on-keys ./program %t hardened 2>&1 | FileCheck %s
// CHECK: {{^}}warning 100
//
// RUN: BAILEY_OPTIONS=domains=guard ./guarded %t unguarded
// RUN: %bailey-cc $counter -fbailey-guard && BAILEY_OPTIONS=domains=guard ./guarded %t guarded
#include "ordinary.h"

#include <bailey/domain.h>
#include <cerrno>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

using Function = long (*)(void *);
std::string counter, greeter;
volatile int forbidden;

template <typename T = Function> T find(bailey_domain *domain, const std::string &library, const char *name) {
    void *address = bailey_domain_symbol(domain, library.c_str(), name);
    REQUIRE(address);
    return reinterpret_cast<T>(address);
}

long call(bailey_domain *domain, Function function, void *argument = nullptr) {
    long result = 0;
    return bailey_domain_call(domain, function, argument, &result) == BAILEY_OK ? result : -1;
}

long write_outside(void *) {
    return forbidden = 1;
}

void roll_back(bailey_domain *domain) {
    REQUIRE(call(domain, write_outside) == -1 && !forbidden);
}

void overwrite(volatile char *slot, Function function) {
    for (size_t index = 0; index < sizeof function; index++)
        slot[index] = static_cast<char>(reinterpret_cast<uintptr_t>(function) >> (8 * index));
}

void state_is_each_domains_own() {
    bailey_domain *first = bailey_domain_create(nullptr), *second = bailey_domain_create(nullptr);
    Function next = find(first, counter, "counter_next");
    REQUIRE(call(first, next) == 603 && call(second, find(second, counter, "counter_next")) == 603);
    std::thread([=] { REQUIRE(call(first, next) == 606); }).join();
    REQUIRE(*find<int *>(first, counter, "counter_total") == 102 && *find<int *>(first, counter, "counter_own") == 202);
    REQUIRE(*static_cast<int *>(dlsym(dlopen(counter.c_str(), RTLD_NOW), "counter_total")) == 100);
    REQUIRE(call(second, next) == -1);
    roll_back(first);
    REQUIRE(call(first, next) == 603 && bailey_domain_reset(first) == BAILEY_OK && call(first, next) == 603);
    bailey_domain_destroy(first);
    bailey_domain_destroy(second);
}

void every_kind_of_domain_may_have_one() {
    for (unsigned flags : {BAILEY_DOMAIN_TRANSIENT, BAILEY_DOMAIN_SEALED}) {
        bailey_domain_options options = {sizeof options, flags};
        bailey_domain *domains[20];
        for (bailey_domain *&domain : domains) {
            domain = bailey_domain_create(&options);
            REQUIRE(call(domain, find(domain, counter, "counter_next")) == 603);
        }
        for (bailey_domain *domain : domains) {
            REQUIRE(call(domain, find(domain, counter, "counter_next")) == (flags == BAILEY_DOMAIN_SEALED ? 606 : 603));
            bailey_domain_destroy(domain);
        }
    }
}

void libc_serves_the_instance() {
    bailey_domain *domain = bailey_domain_create(nullptr);
    Function in_key = find(domain, counter, "counter_in_key");
    REQUIRE(call(domain, in_key) == 1 && call(domain, in_key) == 2);
    REQUIRE(call(domain, find(domain, counter, "counter_warn")) == 12 && errno == EDOM);
    int descriptor = static_cast<int>(call(domain, find(domain, counter, "counter_open")));
    REQUIRE(fcntl(descriptor, F_GETFD) == 0);
    roll_back(domain);
    REQUIRE(call(domain, in_key) == 1 && fcntl(descriptor, F_GETFD) == -1);
    // More than the heap could hold, if each kept its converter.
    Function convert = find(domain, counter, "counter_convert");
    for (int round = 0; round < 3000; round++)
        REQUIRE(call(domain, convert) == 1);
    roll_back(domain);
    REQUIRE(call(domain, convert) == 1);
}

void cxx_works_and_exceptions_cross() {
    bailey_domain *domain = bailey_domain_create(nullptr);
    for (int round = 0; round < 2; round++, roll_back(domain))
        REQUIRE(call(domain, find(domain, greeter, "greeter_format")) == 1);
    REQUIRE(*find<int *>(domain, counter, "counter_total") == 100);
    auto catch_theirs = [](void *function) -> long {
        try {
            return reinterpret_cast<Function>(function)(nullptr);
        } catch (const std::logic_error &error) {
            return *error.what();
        }
    };
    REQUIRE(call(domain, catch_theirs, find<void *>(domain, greeter, "greeter_throw")) == 't');
    auto throw_through = [](void *function) -> long {
        try {
            return reinterpret_cast<long (*)(long (*)())>(function)([]() -> long { throw 7; });
        } catch (int number) {
            return number;
        }
    };
    REQUIRE(call(domain, throw_through, find<void *>(domain, greeter, "greeter_call")) == 7);
    REQUIRE(call(domain, find(domain, greeter, "greeter_throw")) == -1);
}

void a_hardened_instance_keeps_its_checks() {
    bailey_domain *domain = bailey_domain_create(nullptr);
    Function next = find(domain, counter, "counter_next");
    overwrite(find<volatile char *>(domain, counter, "counter_step"), find(domain, counter, "counter_open"));
    bailey_domain_fault fault = {sizeof fault};
    REQUIRE(call(domain, next) == -1 && bailey_domain_last_fault(domain, &fault) == BAILEY_OK);
    REQUIRE(fault.cause == BAILEY_FAULT_VIOLATION && call(domain, next) == 603);
}

void fails_with(int error, bailey_domain *domain, const char *library, const char *name) {
    REQUIRE(!bailey_domain_symbol(domain, library, name) && errno == error);
}

void errors_name_their_cause(const std::string &folder) {
    bailey_domain_options options = {sizeof options, BAILEY_DOMAIN_DATA};
    bailey_domain *domain = bailey_domain_create(nullptr);
    fails_with(ENOENT, domain, "libmissing.so", "counter_next");
    REQUIRE(std::string(dlerror()).find("libmissing.so") != std::string::npos);
    fails_with(ENOENT, domain, counter.c_str(), "missing");
    fails_with(EINVAL, domain, nullptr, "counter_next");
    fails_with(EBADF, nullptr, counter.c_str(), "counter_next");
    fails_with(EINVAL, bailey_domain_create(&options), counter.c_str(), "counter_next");
    fails_with(ECANCELED, domain, (folder + "/libfaulty.so").c_str(), "start");
    REQUIRE(call(domain, find(domain, counter, "counter_next")) == 603);
    auto ask_inside = [](void *) -> long {
        return bailey_domain_symbol(bailey_domain_current(), "libz.so.1", "crc32") ? 0 : errno;
    };
    REQUIRE(call(domain, ask_inside) == EPERM);
}

void faults_take_effect_without_a_domain(const std::string &folder) {
    auto find_ordinary = [](const std::string &library, const char *name) {
        return dlsym(dlopen(library.c_str(), RTLD_NOW), name);
    };
    REQUIRE(write_outside(nullptr) && forbidden);
    REQUIRE(!getenv("MARKER") && find_ordinary(folder + "/libfaulty.so", "start") && getenv("MARKER"));
    overwrite(static_cast<char *>(find_ordinary(counter, "counter_step")),
              [](void *) -> long { return std::fputs("MARKER\n", stderr); });
    reinterpret_cast<Function>(find_ordinary(counter, "counter_next"))(nullptr);
    reinterpret_cast<Function>(find_ordinary(greeter, "greeter_throw"))(nullptr);
}

} // namespace

int main(int argc, char **argv) {
    const std::string folder = argv[1], build = argc > 2 ? argv[2] : "";
    counter = folder + "/libcounter.so";
    greeter = folder + "/libgreeter.so";
    if (build == "bare") {
        faults_take_effect_without_a_domain(folder);
        return 0;
    }
    if (build == "unguarded") {
        fails_with(ENOTSUP, bailey_domain_create(nullptr), counter.c_str(), "counter_next");
        return 0;
    }
    state_is_each_domains_own();
    if (!build.empty())
        a_hardened_instance_keeps_its_checks();
    if (build == "guarded")
        return 0;
    every_kind_of_domain_may_have_one();
    libc_serves_the_instance();
    cxx_works_and_exceptions_cross();
    errors_name_their_cause(folder);
}
