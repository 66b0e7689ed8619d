// Streams that the standard library constructs are used through their virtual bases and buffers, with manipulators.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <fstream>
#include <iostream>
#include <sstream>

std::ios_base &(*base)(std::ios_base &) = std::hex;
std::ostream &(*finish)(std::ostream &) = std::endl;

NOINLINE void write(std::ostream &out) {
    out << base << 255 << ' ' << 1.5 << finish;
    out.rdbuf()->sputc('!');
    out.rdbuf()->pubsync();
}

int main() {
    write(std::cout);
    // At -O0 the library's constructors run; at -O2 some are inlined here.
    std::stringstream text;
    write(text);
    std::stringstream moved = std::move(text);
    std::cout << moved.rdbuf() << '\n';

    std::ostream *file = new std::ofstream("file.txt");
    write(*file);
    delete file;
    std::string word;
    std::ifstream("file.txt") >> word;
    std::cerr << word << '\n';
}
