// Every shape of field keeps its layout, and survives each way of making, copying and clearing its struct.
// RUN: %same-as-plain
#include "../Inputs/legal.h"

#include "../Inputs/shapes.h"

SHAPES(DECLARE_SHAPE)

#define EXERCISE(name, attributes, members, place, good, bad)                                                          \
    _Static_assert(sizeof(struct name) == sizeof(struct name##_twin), #name);                                          \
    _Static_assert(_Alignof(struct name) == _Alignof(struct name##_twin), #name);                                      \
    NOINLINE void name##_show(const struct name *object) {                                                             \
        printf(" %d%d", object->place == good, object->place == bad);                                                  \
    }                                                                                                                  \
    NOINLINE struct name name##_flipped(struct name object) {                                                          \
        object.place = object.place == good ? bad : good;                                                              \
        return object;                                                                                                 \
    }                                                                                                                  \
    static void name##_exercise(void) {                                                                                \
        static struct name global;                                                                                     \
        static struct name##_twin twin;                                                                                \
        printf(#name ":");                                                                                             \
        name##_show(&global);                                                                                          \
        global.place = bad;                                                                                            \
        twin.place = bad;                                                                                              \
        REQUIRE(memcmp(&global, &twin, sizeof twin) == 0);                                                             \
        struct name local = global, *heap = calloc(3, sizeof *heap);                                                   \
        name##_show(&local);                                                                                           \
        name##_show(heap);                                                                                             \
        heap[1] = heap[0] = name##_flipped(local);                                                                     \
        name##_show(&heap[1]);                                                                                         \
        memcpy(&heap[1], &twin, sizeof *heap);                                                                         \
        name##_show(&heap[1]);                                                                                         \
        memmove(&heap[1], &heap[0], unknown(2) * sizeof *heap);                                                        \
        heap = realloc(heap, 1 << 18);                                                                                 \
        name##_show(&heap[1]);                                                                                         \
        name##_show(&heap[2]);                                                                                         \
        memset(heap, 0, sizeof *heap);                                                                                 \
        name##_show(heap);                                                                                             \
        heap[2] = (struct name){"cleared"};                                                                            \
        name##_show(&heap[2]);                                                                                         \
        free(heap);                                                                                                    \
        puts("");                                                                                                      \
    }
SHAPES(EXERCISE)

#define CALL(name, ...) name##_exercise();

int main(void) {
    SHAPES(CALL)
}
