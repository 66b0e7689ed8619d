// Programs choose other code when they see ThreadSanitizer. Nothing that Bailey does to find vtable pointers may show.
// RUN: %bailey-cxx -O0 %s -o %t && %t && llvm-nm %t | FileCheck %s --implicit-check-not=tsan
// RUN: %bailey-cxx -O2 -fno-strict-aliasing %s -o %t && %t && llvm-nm %t | FileCheck %s --implicit-check-not=tsan
// RUN: %bailey-cxx -O0 -E %s -o /dev/null
// CHECK: __bailey_check_vtable
#if __has_feature(thread_sanitizer)
#error "ThreadSanitizer is visible"
#endif

struct Shape {
    virtual int corners() { return 0; }
};

Shape shape;
Shape *volatile current = &shape;

int main() {
    return current->corners();
}

// Again, now that the plugin has already seen a class and a function.
#if __has_feature(thread_sanitizer) || defined(__SANITIZE_THREAD__)
#error "ThreadSanitizer is visible"
#endif
