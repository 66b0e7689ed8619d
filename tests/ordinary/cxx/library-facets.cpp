// Facets that the standard library constructs are called, beside facets that the program derives from them.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <locale>
#include <sstream>

struct Thousands : std::numpunct<char> {
    ~Thousands() override { puts("~Thousands"); }
    char do_thousands_sep() const override { return '\''; }
    std::string do_grouping() const override { return "\3"; }
};

NOINLINE void show(const std::locale &locale) {
    auto &punctuation = std::use_facet<std::numpunct<char>>(locale);
    std::ostringstream out;
    out.imbue(locale);
    out << 1234567 << ' ' << std::use_facet<std::ctype<char>>(locale).toupper('q') << ' ' << punctuation.truename();
    printf("%s %c\n", out.str().c_str(), punctuation.thousands_sep());
}

int main() {
    show(std::locale::classic());
    show(std::locale("C.UTF-8"));
    show(std::locale(std::locale::classic(), new Thousands));
}
