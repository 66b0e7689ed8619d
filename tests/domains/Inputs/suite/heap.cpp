#include "suite.h"

#include <malloc.h>

static bool is_aligned(const void *block, size_t alignment) {
    return block && reinterpret_cast<uintptr_t>(opaque(block)) % alignment == 0;
}

// That the domain can fill a block shows whose heap it is in.
static void use_and_free(void *block, size_t size, size_t alignment = 16) {
    EXPECT(is_aligned(block, alignment) && malloc_usable_size(block) >= size);
    memset(opaque(block), 'x', malloc_usable_size(block));
    free(block);
}

WORKS(the_malloc_family_uses_the_domains_heap, ANY) {
    inside(create(), [] {
        for (size_t size : {0ul, 1ul, 24ul, 1000ul, PAGE, 70 * KIB, MIB}) {
            use_and_free(malloc(size), size);
            use_and_free(realloc(opaque<void *>(nullptr), size), size);
            use_and_free(reallocarray(nullptr, size, 2), 2 * size);
            use_and_free(valloc(size), size, PAGE);
            use_and_free(pvalloc(size), size, PAGE);
            void *zeroed = calloc(size, 1);
            EXPECT(is_filled(zeroed, size, 0));
            use_and_free(zeroed, size);
            for (size_t alignment : {32ul, 256ul, PAGE, MIB}) {
                void *block = nullptr;
                EXPECT_IS(0, posix_memalign(&block, alignment, size));
                use_and_free(block, size, alignment);
                use_and_free(aligned_alloc(alignment, size), size, alignment);
                use_and_free(memalign(alignment, size), size, alignment);
            }
        }
        free(opaque<void *>(nullptr));
    });
}

WORKS(libc_allocates_in_the_domains_heap, ANY) {
    inside(create(), [] {
        use_and_free(strdup(opaque("text")), 5);
        use_and_free(strndup(opaque("text"), 2), 3);
        char *text = nullptr;
        EXPECT_IS(300, asprintf(&text, "%300d", 1));
        use_and_free(text, 301);
    });
}

WORKS(the_new_family_uses_the_domains_heap, ANY) {
    struct alignas(256) Wide {
        char bytes[256];
    };
    inside(create(), [] {
        delete opaque(new long(1));
        delete[] opaque(new long[100]());
        delete opaque(new (std::nothrow) long(1));
        delete[] opaque(new (std::nothrow) long[100]());
        Wide *one = new Wide(), *many = new Wide[3](), *quiet = new (std::nothrow) Wide();
        EXPECT(is_aligned(one, 256) && is_aligned(many, 256) && is_aligned(quiet, 256));
        delete one;
        delete[] many;
        delete quiet;
    });
}

WORKS(realloc_keeps_the_contents, ANY) {
    inside(create(), [] {
        char *block = allocate(1);
        size_t size = 1;
        for (size_t next : {20ul, 21ul, 3000ul, 200 * KIB, 2 * MIB, 100 * KIB, 50ul, 1ul}) {
            memset(block, (char)next, size);
            block = static_cast<char *>(realloc(block, next));
            EXPECT(is_filled(block, size < next ? size : next, (char)next));
            allocate(size = next);
        }
    });
}

WORKS(impossible_requests_fail, ANY) {
    inside(create(), [] {
        char *block = allocate(8);
        poke(block, 'a');
        for (size_t size : {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX / 2, size_t(1) << 32, 65 * MIB}) {
            GIVES_NULL(ENOMEM, malloc(size));
            GIVES_NULL(ENOMEM, realloc(block, size));
            GIVES_NULL(ENOMEM, memalign(PAGE, size));
            GIVES_NULL(ENOMEM, pvalloc(size));
        }
        GIVES_NULL(ENOMEM, calloc(opaque(SIZE_MAX / 2 + 2), 2));
        GIVES_NULL(ENOMEM, reallocarray(block, opaque(SIZE_MAX / 2 + 2), 2));
        void *unused;
        EXPECT_IS(EINVAL, posix_memalign(&unused, opaque(24), 8));
        EXPECT_IS('a', peek(block));
        free(block);
    });
}

WORKS(the_limit_holds_and_freed_memory_serves_other_sizes, ANY) {
    inside(create_with({.heap_limit = MIB}), [] {
        for (size_t size : {64ul, 100 * KIB, 1000ul, 300 * KIB}) {
            void *list = nullptr;
            size_t total = 0;
            for (void *block; (block = allocate(size)); list = block, total += size)
                *static_cast<void **>(block) = list;
            EXPECT(total <= MIB && total >= MIB / 2);
            EXPECT(!opaque(new (std::nothrow) char[size]));
            while (void *block = list) {
                list = *static_cast<void **>(block);
                free(block);
            }
        }
    });
}

WORKS(new_throws_at_the_limit, ANY) {
    EXPECT(inside(create_with({.heap_limit = MIB}), [] {
        try {
            opaque(new char[2 * MIB]);
        } catch (const std::bad_alloc &) {
            return true;
        }
        return false;
    }));
}

WORKS(the_largest_heap_and_stack_can_be_used, ANY) {
    inside(create_with({.stack_size = BAILEY_DOMAIN_MAX_STACK, .heap_limit = BAILEY_DOMAIN_MAX_HEAP}), [] {
        char local[4 * MIB];
        poke(local);
        for (int block = 0; block < 7; block++)
            poke(allocate(256 * MIB) + 256 * MIB - 1);
    });
}

RECOVERS(calloc_zeroes_what_a_rollback_left, ANY) {
    bailey_domain *domain = create();
    for (size_t size : {100ul, 300 * KIB}) {
        undone(domain, [=] { memset(allocate(size), 'x', size); });
        undone(domain, [=] { EXPECT(is_filled(calloc(1, size), size, 0)); });
    }
}

WORKS(overflows_inside_cannot_mislead_the_allocator, ANY) {
    bailey_domain *domain = create();
    inside(domain, [] {
        char *blocks[200], *low = nullptr, *high = nullptr;
        for (char *&block : blocks) {
            block = allocate(48);
            low = !low || block < low ? block : low;
            high = block > high ? block : high;
        }
        for (int index = 0; index < 200; index += 2)
            free(blocks[index]);
        for (char *word = low; word < high; word += sizeof(void *))
            write_word(word, 0, reinterpret_cast<uintptr_t>(&forbidden));
        for (int index = 1; index < 200; index += 2)
            free(blocks[index]);
    });
    char *blocks[200];
    for (int index = 0; index < 200; index++)
        memset(blocks[index] = static_cast<char *>(bailey_domain_alloc(domain, 48)), index, 48);
    for (int index = 0; index < 200; index++)
        EXPECT(is_filled(blocks[index], 48, (char)index));
    EXPECT_IS(0, forbidden);
}

WORKS(parent_and_domain_share_blocks, ANY) {
    bailey_domain *domain = create_with({.heap_limit = MIB});
    for (int round = 0; round < 4; round++) {
        char *block = static_cast<char *>(bailey_domain_alloc(domain, 600 * KIB));
        GIVES_NULL(ENOMEM, bailey_domain_alloc(domain, 600 * KIB));
        poke(block, 'p');
        inside(domain, [=] { EXPECT_IS('p', peek(block)), free(block); });
        block = inside(domain, [] { return allocate(600 * KIB); });
        round % 2 ? free(block) : EXPECT_IS(BAILEY_OK, bailey_domain_free(domain, block));
    }
    char *text = inside(domain, [] { return strcpy(allocate(5), "text"); });
    text = static_cast<char *>(realloc(text, 10 * KIB));
    EXPECT(strcmp(text, "text") == 0 && malloc_usable_size(text) >= 10 * KIB);
    free(text);
    delete inside(domain, [] { return new long; });
}

RECOVERS(merged_blocks_outlive_the_domain, ANY) {
    bailey_domain *domain = create();
    char *small = inside(domain, [] { return strcpy(allocate(6), "small"); });
    char *large = inside(domain, [] { return strcpy(allocate(MIB), "large"); });
    EXPECT_IS(BAILEY_OK, bailey_domain_merge(domain));
    EXPECT_IS(-EBADF, bailey_domain_call(domain, nothing, nullptr, nullptr));
    // It may have the merged domain's key.
    bailey_domain *next = create();
    EXPECT_IS('s', inside(next, [=] { return peek(small); }));
    cannot_write(next, small);
    rolls_back(next, BAILEY_FAULT_HEAP, [=] { free(large); });
    in_thread([&] { small = static_cast<char *>(realloc(small, 5000)); });
    EXPECT(strcmp(small, "small") == 0 && strcmp(large, "large") == 0);
    free(small);
    free(large);
}

WORKS(merged_heaps_need_no_key_and_end_with_their_last_block, ANY) {
    char *kept[20] = {};
    for (int round = 0; round < 1100; round++) {
        bailey_domain *domain = create();
        free(kept[round % 20]);
        kept[round % 20] = static_cast<char *>(bailey_domain_alloc(domain, 8));
        EXPECT_IS(BAILEY_OK, bailey_domain_merge(domain));
    }
}

RECOVERS(a_domain_can_merge_its_child, ANY) {
    bailey_domain *domain = create();
    auto merge = [] {
        bailey_domain *child = create();
        char *block = inside(child, [] { return strcpy(allocate(5), "text"); });
        EXPECT_IS(BAILEY_OK, bailey_domain_merge(child));
        return block;
    };
    char *block = inside(domain, merge);
    inside(domain, [=] { poke(block, 'n'), cannot_write(create(), block); });
    EXPECT(strcmp(block, "next") == 0);
    inside(domain, [=] { free(block); });
}

RECOVERS(copying_gives_the_domain_its_own_argument, ANY) {
    bailey_domain *domain = create_with({.heap_limit = MIB});
    char *text = strcpy(allocate(2 * MIB), "text");
    auto scribble = [](void *copy) -> long { return poke(copy, 'n'), strcmp(static_cast<char *>(copy), "next"); };
    for (int round = 0; round < 3; round++) {
        long result = 1;
        EXPECT_IS(BAILEY_OK, bailey_domain_call_copying(domain, scribble, text, 600 * KIB, &result));
        EXPECT(result == 0 && strcmp(text, "text") == 0);
        auto fault = [](void *) -> long { abort(); };
        EXPECT_IS(BAILEY_ROLLED_BACK, bailey_domain_call_copying(domain, fault, text, 600 * KIB, &result));
    }
    EXPECT_IS(-ENOMEM, bailey_domain_call_copying(domain, scribble, text, 2 * MIB, nullptr));
    EXPECT_IS(BAILEY_OK, bailey_domain_call_copying(domain, nothing, nullptr, 0, nullptr));
}

WORKS(the_parent_survives_a_freed_copy, ANY) {
    bailey_domain *domain = create();
    auto release = [](void *copy) -> long { return free(copy), 0; };
    EXPECT_IS(BAILEY_OK, bailey_domain_call_copying(domain, release, "text", 5, nullptr));
    inside(domain, [] { EXPECT(allocate(5) != allocate(5)); });
}
