// Decides which accesses need no check. Protected memory has an unmapped gap on each side. An anchor is an address that
// the thread may access, or that is clear of protected memory and its gaps. Whatever lies less than a gap from an
// anchor is allowed too, or faults. A passed check makes an anchor, and so does an access near one that did not fault,
// so a pointer can walk through an array on one check. A forward analysis finds how far each base can be from an
// anchor.
#include "passes/guard/Coverage.h"

#include "passes/guard/Addresses.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey::guard {
namespace {

// Distances are rounded up to steps, so that one that grows round a loop is soon too far.
constexpr unsigned tooFar = 16;
constexpr uint64_t stepBytes = BAILEY_GUARD_GAP / tooFar;
// These bound the time for huge functions.
constexpr size_t mostFacts = 128;
constexpr unsigned mostPhisFollowed = 6;
constexpr size_t mostBases = 50'000;

unsigned stepsFor(uint64_t bytes) {
    return std::min<uint64_t>(divideCeil(bytes, stepBytes), tooFar);
}

struct Place {
    unsigned base;
    unsigned steps;
};

// From a base and a direction to the distance. What is missing is too far.
using Key = std::pair<unsigned, Direction>;
using Facts = std::map<Key, unsigned>;

// Keeps what holds in both, and returns whether that changed anything.
bool meet(Facts &facts, const Facts &other) {
    bool changed = false;
    for (auto fact = facts.begin(); fact != facts.end();) {
        auto found = other.find(fact->first);
        changed |= found == other.end() || found->second > fact->second;
        if (found == other.end()) {
            fact = facts.erase(fact);
        } else {
            fact->second = std::max(fact->second, found->second);
            ++fact;
        }
    }
    return changed;
}

class Analysis {
public:
    Analysis(Function &function, ArrayRef<Access> accesses)
        : layout(function.getDataLayout()), accesses(accesses), cover(accesses.size(), Cover::None) {
        for (auto [index, access] : enumerate(accesses)) {
            Address address = split(access.address, layout);
            const auto *size = dyn_cast<ConstantInt>(access.size);
            uint64_t bytes = size ? std::min(size->getZExtValue(), largestNear) : largestNear;
            if (access.lanes)
                bytes *= access.lanes->getType()->getIntegerBitWidth();
            places.push_back({numberOf(address.base, 0), stepsFor(address.reach + bytes)});
            atInstruction[access.place].push_back(index);
        }
        solve(function);
    }

    std::vector<Cover> result() { return std::move(cover); }

private:
    struct Translation {
        unsigned base;
        Place onEdge;
    };
    struct Block {
        std::optional<Facts> atStart;
        Facts atEnd;
        // The bases that depend on this block's phis, and what they are on each edge.
        DenseSet<unsigned> redefined;
        DenseMap<const BasicBlock *, SmallVector<Translation>> translations;
    };

    unsigned numberOf(const Base &base, unsigned depth) {
        auto [entry, isNew] = numbers.try_emplace(base, numbers.size());
        unsigned number = entry->second;
        if (!isNew)
            return number;
        isKnown.push_back(isKnownObject(base, layout));
        SmallPtrSet<const BasicBlock *, 2> definers;
        for (auto [value, factor] : base.terms)
            if (const auto *phi = dyn_cast<PHINode>(value))
                definers.insert(phi->getParent());
        for (const BasicBlock *block : definers) {
            blocks[block].redefined.insert(number);
            if (depth < mostPhisFollowed && numbers.size() < mostBases)
                translate(entry->first, number, block, depth);
        }
        return number;
    }

    void translate(const Base &base, unsigned number, const BasicBlock *block, unsigned depth) {
        for (const BasicBlock *source : predecessors(block)) {
            Address address = onEdge(base, source, block, layout);
            Place place{numberOf(address.base, depth + 1), stepsFor(address.reach)};
            blocks[block].translations[source].push_back({number, place});
        }
    }

    unsigned distance(const Facts &facts, Place place, Direction direction) const {
        auto found = facts.find({place.base, direction});
        return place.steps + (isKnown[place.base] ? 0 : found == facts.end() ? tooFar : found->second);
    }

    // Returns whether the anchor is nearer than any before. An anchor for writing is also one for reading.
    bool anchor(Facts &facts, Place place, Direction direction) const {
        if (direction == Direction::Write)
            anchor(facts, place, Direction::Read);
        if (place.steps >= distance(facts, {place.base, 0}, direction))
            return false;
        if (facts.size() >= mostFacts)
            facts.erase(facts.begin());
        facts[{place.base, direction}] = place.steps;
        return true;
    }

    void apply(Facts &facts, unsigned index) {
        const Access &access = accesses[index];
        // A check before a loop is no use unless it leaves room for the steps inside.
        unsigned limit =
            access.certainty == Certainty::Follows || access.certainty == Certainty::Cleared ? tooFar / 2 : tooFar;
        bool isNear = distance(facts, places[index], access.direction) < limit;
        cover[index] = isNear ? Cover::Near : Cover::None;
        if (access.certainty == Certainty::Possible || (isNear && access.certainty != Certainty::Happens))
            return;
        if (anchor(facts, places[index], access.direction) && isNear)
            cover[index] = Cover::Advances;
    }

    Facts alongEdge(const BasicBlock *source, Block &block) {
        const Facts &before = blocks[source].atEnd;
        Facts after = before;
        std::erase_if(after, [&](const auto &fact) { return block.redefined.contains(fact.first.first); });
        for (const Translation &translation : block.translations[source])
            for (Direction direction : {Direction::Write, Direction::Read})
                if (unsigned steps = distance(before, translation.onEdge, direction); steps < tooFar)
                    after[{translation.base, direction}] = steps;
        return after;
    }

    // An edge from a block that has not been reached yet is assumed to keep every fact.
    bool update(BasicBlock &code) {
        Block &block = blocks[&code];
        bool changed = !block.atStart;
        for (const BasicBlock *source : predecessors(&code)) {
            if (!reached.contains(source))
                continue;
            if (!block.atStart)
                block.atStart = alongEdge(source, block);
            else if (!block.atStart->empty())
                changed |= meet(*block.atStart, alongEdge(source, block));
        }
        if (!changed)
            return false;
        if (!block.atStart)
            block.atStart.emplace();
        Facts facts = *block.atStart;
        for (const Instruction &instruction : code) {
            if (auto found = atInstruction.find(&instruction); found != atInstruction.end())
                for (unsigned index : found->second)
                    apply(facts, index);
            if (endsChecks(instruction))
                facts.clear();
        }
        block.atEnd = std::move(facts);
        reached.insert(&code);
        return true;
    }

    void solve(Function &function) {
        ReversePostOrderTraversal<Function *> order(&function);
        for (bool changed = true; changed;) {
            changed = false;
            for (BasicBlock *block : order)
                changed |= update(*block);
        }
    }

    const DataLayout &layout;
    ArrayRef<Access> accesses;
    std::vector<Cover> cover;
    std::vector<Place> places;
    DenseMap<const Instruction *, SmallVector<unsigned, 2>> atInstruction;
    std::map<Base, unsigned> numbers;
    std::vector<bool> isKnown;
    std::map<const BasicBlock *, Block> blocks;
    DenseSet<const BasicBlock *> reached;
};

} // namespace

std::vector<Cover> findCover(Function &function, ArrayRef<Access> accesses) {
    return Analysis(function, accesses).result();
}

} // namespace bailey::guard
