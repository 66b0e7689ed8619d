// Few machines can run these, so the test only finds the checks: one for each lane that has an address of its own.
// RUN: %bailey-cc -O2 -fbailey-guard=all -march=sapphirerapids -S -emit-llvm %s -o - | sed '/^define.*\.domain(/,$d' | \
// RUN:   FileCheck %s --implicit-check-not=__bailey_guard
// RUN: %bailey-cc -O0 -fbailey-guard=all -march=sapphirerapids -c %s -o %t.o
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,movdir64b,amx-tile")))

// CHECK-LABEL: define {{.*}}@masked(
// CHECK: @llvm.cttz.i64
// CHECK: __bailey_guard_write{{.*}}, i64 1,
AVX512 void masked(void *to, __mmask64 mask, __m512i value) {
    _mm512_mask_storeu_epi8(to, mask, value);
}

// CHECK-LABEL: define {{.*}}@compressed(
// CHECK: __bailey_guard_write{{.*}}, i64 4,
AVX512 void compressed(void *to, __mmask16 mask, __m512i value) {
    _mm512_mask_compressstoreu_epi32(to, mask, value);
}

// CHECK-LABEL: define {{.*}}@narrowed(
// CHECK: __bailey_guard_write{{.*}}, i64 2,
AVX512 void narrowed(void *to, __mmask8 mask, __m512i value) {
    _mm512_mask_cvtepi64_storeu_epi16(to, mask, value);
}

// CHECK-LABEL: define {{.*}}@scattered(
// CHECK-COUNT-8: __bailey_guard_write{{.*}}, i64 4,
AVX512 void scattered(void *base, __mmask8 mask, __m512i indices, __m256i value) {
    _mm512_mask_i64scatter_epi32(base, mask, indices, value, 4);
}

// CHECK-LABEL: define {{.*}}@gathered(
// CHECK-COUNT-2: __bailey_guard_read{{.*}}, i64 8,
AVX512 __m128i gathered(const void *base, __mmask8 mask, __m128i indices) {
    return _mm_mmask_i32gather_epi64(indices, mask, indices, base, 8);
}

// CHECK-LABEL: define {{.*}}@vectorised(
// CHECK: @llvm.masked.scatter.v8
// CHECK-COUNT-9: __bailey_guard_write{{.*}}, i64 8,
AVX512 void vectorised(long *to, long stride) {
#pragma clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(1) unroll(disable)
    for (long index = 0; index < 1025; index++)
        to[index * index * stride] = index;
}

// CHECK-LABEL: define {{.*}}@direct(
// CHECK: __bailey_guard_write
// CHECK: __bailey_guard_read
AVX512 void direct(void *to, const void *from) {
    _movdir64b(to, from);
}

// CHECK-LABEL: define {{.*}}@tile(
// CHECK-COUNT-16: __bailey_guard_write
AVX512 void tile(void *to, long stride) {
    _tile_stored(0, to, stride);
}
