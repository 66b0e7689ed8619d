// A type that cannot be checked gets one error, which names it and says what would work.
// RUN: not %bailey-cxx -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not g++ -std=c++17 -fsyntax-only -DONLY_NESTED %s 2>&1 | FileCheck %s --check-prefix=GCC --implicit-check-not=error:
// RUN: not %bailey-cxx -stdlib=libc++ -fsyntax-only -DLIBRARY %s 2>&1 | FileCheck %s --check-prefix=LIBRARY --implicit-check-not=error:
// RUN: not %bailey-cxx -D_GLIBCXX_DEBUG -fsyntax-only -DLIBRARY %s 2>&1 | FileCheck %s --check-prefix=LIBRARY --implicit-check-not=error:
// RUN: not %bailey-cxx -std=c++14 -fsyntax-only -xc++ %S/../../include/bailey/data.hpp 2>&1 | FileCheck %s --check-prefix=OLD --implicit-check-not=error:
// OLD: error: {{.*}}needs C++17 or later
#include <bailey/data.hpp>

#include <list>

struct account {};
struct closer {
    void operator()(int *) const;
};

#if defined(LIBRARY)
bailey::checked<std::pair<int, bool>> fine;
// LIBRARY: error: {{.*}}bailey::checked<T> needs libstdc++
bailey::checked<std::vector<int>> numbers;
#elif defined(ONLY_NESTED)
// GCC: checked_type<std::__cxx11::list<int>
// GCC: error: static assertion failed: bailey::checked<T> does not support this type
bailey::checked<std::map<int, std::vector<std::list<int>>>> nested;
#elif !defined(__clang_analyzer__)
// CHECK: error: {{.*}}account{{.*}}does not support this type. It takes scalars{{.*}}make its members checked
bailey::checked<account> structure;
// CHECK: error: {{.*}}list<int{{.*}}does not support this type
bailey::checked<std::map<int, std::vector<std::list<int>>>> nested;
// CHECK: error: {{.*}}wchar_t{{.*}}does not support this type
bailey::checked<std::wstring> wide;
// CHECK: error: {{.*}}closer{{.*}}does not support this type
bailey::checked<std::unique_ptr<int, closer>> with_deleter;
// CHECK: error: {{.*}}int[4]{{.*}}does not support this type
bailey::checked<int[4]> array;
// CHECK: error: {{.*}}int &{{.*}}does not support this type
bailey::checked<std::pair<int &, int>> reference;
#endif
