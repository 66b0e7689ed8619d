// library_calls ROUNDS: times each library's parses of 4 to 6 KiB in a domain, beside the same outside.
#include "../../examples/domains/libraries/jobs.hpp"
#include "timing.h"

#include <alloca.h>
#include <bailey/domain.hpp>

namespace {

// One input over and over would be learnt by the branch predictor, or not, by the luck of the addresses.
constexpr std::size_t SMALLEST_INPUT = 4096, INPUTS = 12;

struct Sample {
    std::string input;
    long expected;
    std::size_t stack_shift;
};

bailey::domain *domain;
std::vector<Sample> samples;
Work inside, outside;

// libjpeg can run twice as fast for one bit of the stack's address, so both sides get both values of that bit.
[[gnu::noinline]] long parse(const Work &work, const Sample &sample) {
    void *padding = alloca(sample.stack_shift);
    asm volatile("" : : "r"(padding));
    return work(sample.input, false);
}

void parse_inside() {
    for (const Sample &sample : samples)
        if (domain->call([&] { return parse(inside, sample); }).value() != sample.expected)
            errx(1, "a parse in a domain gave another result");
}

void parse_outside() {
    for (const Sample &sample : samples)
        if (parse(outside, sample) != sample.expected)
            errx(1, "a parse gave another result");
}

} // namespace

int main(int argc, char **argv) {
    long rounds = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
    if (rounds <= 0)
        errx(2, "usage: library_calls ROUNDS");
    for (const Job &job : jobs) {
        bailey::domain own;
        domain = &own;
        inside = job.prepare(own.handle());
        outside = job.prepare(nullptr);
        samples.clear();
        for (int records = 1; samples.size() < INPUTS; records++)
            if (std::string input = job.make_input(records); input.size() >= SMALLEST_INPUT)
                samples.push_back({input, outside(input, false), 16 * (1 + (samples.size() % 2))});
        for (long round = 0; round < rounds; round++)
            print_pair(job.name, parse_inside, parse_outside, round);
    }
    domain = nullptr;
}
