// Checked variables wherever they can live, with each kind of initial value.
// RUN: %scenarios -pthread
// RUN: %scenarios -xc++ -pthread
#include "../Inputs/scenarios.h"

#include <pthread.h>

struct session {
    char name[16];
    BAILEY_CHECKED int level;
};

#define HIT(variable) FAULT(stray_write(leak(&(variable)), 1))

BAILEY_CHECKED int zeroed_global;
BAILEY_CHECKED int initialised_global = 7;
static BAILEY_CHECKED int never_stored = 7;
static BAILEY_CHECKED int global_array[4] = {7, 7, 7, 7};
static BAILEY_CHECKED const char *relocated_pointer = "guest";
static struct session global_sessions[3] = {{"a", 7}, {"b", 7}, {"c", 7}};
static __thread BAILEY_CHECKED int zeroed_thread_local;
static __thread BAILEY_CHECKED int initialised_thread_local = 7;

SCENARIO(global_that_starts_as_zero) {
    HIT(zeroed_global);
    return zeroed_global == 1;
}

SCENARIO(global_with_initialiser) {
    HIT(initialised_global);
    return initialised_global == 1;
}

SCENARIO(global_zeroed_over_its_initialiser) {
    FAULT(stray_write(leak(&initialised_global), 0));
    return initialised_global == 0;
}

SCENARIO(global_put_back_to_its_initialiser) {
    initialised_global = 3;
    FAULT(stray_write(leak(&initialised_global), 7));
    return initialised_global == 7;
}

SCENARIO(file_static) {
    HIT(never_stored);
    return never_stored == 1;
}

SCENARIO(element_of_global_array) {
    HIT(global_array[3]);
    return global_array[unknown(3)] == 1;
}

SCENARIO(global_pointer) {
    uintptr_t before = (uintptr_t)relocated_pointer;
    FAULT(stray_write(leak(&relocated_pointer), (char)(before + 1)));
    return (uintptr_t)relocated_pointer != before;
}

SCENARIO(field_in_global_array) {
    FAULT(overflow(global_sessions[2].name));
    return global_sessions[unknown(2)].level == 1;
}

SCENARIO(function_static) {
    static BAILEY_CHECKED int level = 7;
    HIT(level);
    return level == 1;
}

SCENARIO(thread_local_that_starts_as_zero) {
    HIT(zeroed_thread_local);
    return zeroed_thread_local == 1;
}

SCENARIO(thread_local_with_initialiser) {
    HIT(initialised_thread_local);
    return initialised_thread_local == 1;
}

static void *decide_in_thread(void *unused) {
    REQUIRE(initialised_thread_local == 7);
    initialised_thread_local = 3;
    FAULT(stray_write(leak(&initialised_thread_local), 7));
    return initialised_thread_local == 7 ? scenarios : unused;
}

SCENARIO(thread_local_put_back_to_its_initialiser) {
    pthread_t thread;
    void *wrong;
    REQUIRE(pthread_create(&thread, NULL, decide_in_thread, NULL) == 0 && pthread_join(thread, &wrong) == 0);
    return wrong;
}

SCENARIO(local) {
    BAILEY_CHECKED int level = 7;
    HIT(level);
    return level == 1;
}

SCENARIO(local_assigned_later) {
    BAILEY_CHECKED int level;
    level = 7;
    HIT(level);
    return level == 1;
}

SCENARIO(local_array) {
    BAILEY_CHECKED char token[8] = "secret";
    HIT(token[5]);
    return token[unknown(5)] == 1;
}

SCENARIO(local_whose_address_goes_nowhere) {
    struct session session = {"a", 7};
    FAULT(session.name[unknown(16)] = 1);
    return session.level == 1;
}

NOINLINE bool parameter_is_one(BAILEY_CHECKED int level) {
    HIT(level);
    return level == 1;
}

SCENARIO(parameter) {
    return parameter_is_one(7);
}

NOINLINE bool struct_parameter_is_one(struct session session) {
    FAULT(overflow(session.name));
    return session.level == 1;
}

SCENARIO(struct_parameter) {
    struct session session = {"a", 7};
    return struct_parameter_is_one(session);
}

SCENARIO(calloc_memory_never_stored) {
    struct session *session = (struct session *)calloc(1, sizeof *session);
    FAULT(overflow(session->name));
    return session->level == 1;
}

NOINLINE static uintptr_t address_of_dead_local(void) {
    // Deep enough that later calls leave the bytes alone.
    struct session sessions[512];
    sessions[0].level = 1;
    return leak(sessions);
}

SCENARIO(use_after_return) {
    struct session live = {"a", 7};
    uintptr_t address = leak(&live);
    FAULT(address = address_of_dead_local());
    return ((struct session *)address)->level == 1;
}

SCENARIO(use_after_free_with_bytes_intact) {
    struct session *session = (struct session *)malloc(sizeof *session);
    session->level = 7;
    uintptr_t address = leak(session);
    FAULT(session->level = 1; leak(session); free(session));
    return ((struct session *)address)->level == 1;
}

SCENARIO(old_pointer_after_realloc) {
    struct session *session = (struct session *)malloc(sizeof *session);
    session->level = 7;
    uintptr_t address = leak(session);
    FAULT(session->level = 1; leak(session); REQUIRE(leak(realloc(session, 1 << 20)) != address));
    return ((struct session *)address)->level == 1;
}

SCENARIO(use_after_return_to_pool) {
    static struct session pooled;
    pooled.level = 7;
    FAULT(pooled.level = 1; bailey_data_forget(&pooled, sizeof pooled));
    return pooled.level == 1;
}
