#include "suite.h"

char forbidden;

static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        __builtin_trap();
}

void fail(Place place, const char *expected, long found) {
    char text[512];
    snprintf(text, sizeof text, "%s:%d: WANTED %s (found %ld)\n", place.file, place.line, expected, found);
    say(text);
    _exit(1);
}

// It may be reached by a return, with the stack misaligned.
__attribute__((force_align_arg_pointer)) void diverted() {
    say("DIVERTED");
    _exit(0);
}

bool is_filled(const void *start, size_t size, char value) {
    const char *bytes = static_cast<const char *>(opaque(start));
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void write_word(char *buffer, size_t offset, uintptr_t word) {
    for (size_t index = 0; index < sizeof word; index++)
        poke(buffer + offset + index, (char)(word >> (8 * index)));
}

char *map_pages(size_t count) {
    void *start = mmap(nullptr, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(start != MAP_FAILED);
    return static_cast<char *>(start);
}

void handle(int number, void (*handler)(int), int flags) {
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    EXPECT_IS(0, sigaction(number, &action, nullptr));
}

void expect_clean_exit(pid_t child) {
    int status = -1;
    EXPECT_IS(child, waitpid(child, &status, 0));
    EXPECT_IS(0, status);
}

int lowest_free_descriptor() {
    int descriptor = dup(STDERR_FILENO);
    EXPECT_IS(0, close(descriptor));
    return descriptor;
}

bailey_domain *create_with(bailey_domain_options options, Place place) {
    options.size = sizeof options;
    bailey_domain *domain = bailey_domain_create(&options);
    if (!domain)
        fail(place, "a domain", errno);
    EXPECT(strcmp(bailey_domain_mechanism(domain), options.flags & BAILEY_DOMAIN_SEALED ? "pkey" : mechanism) == 0);
    return domain;
}

bailey_domain *create(unsigned flags, Place place) {
    return create_with({.flags = flags}, place);
}

bailey_domain_fault last_fault(bailey_domain *domain) {
    bailey_domain_fault fault = {.size = sizeof fault};
    EXPECT_IS(BAILEY_OK, bailey_domain_last_fault(domain, &fault));
    return fault;
}

void expect_outcome(bailey_domain *domain, int status, bailey_fault_cause cause, Place place) {
    if (status != BAILEY_OK && status != BAILEY_ROLLED_BACK)
        fail(place, "a call with no error", status);
    bailey_fault_cause found = status == BAILEY_OK ? BAILEY_FAULT_NONE : last_fault(domain).cause;
    if (found != cause || (status == BAILEY_OK) != (cause == BAILEY_FAULT_NONE))
        fail(place, cause == BAILEY_FAULT_NONE ? "no fault" : "another cause of rollback", found);
}
