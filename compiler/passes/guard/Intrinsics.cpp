// The accesses of intrinsics. Their attributes say which pointers they write, so only these need naming: those that
// choose among addresses, and those whose attributes claim more than they do.
#include "passes/Support.h"
#include "passes/guard/Accesses.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr unsigned tileRows = 16;

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
    return any_of(prefixes, [name](StringRef prefix) { return name.starts_with(prefix); });
}

unsigned laneCount(const Type *type) {
    return cast<FixedVectorType>(type)->getNumElements();
}

class IntrinsicAccesses {
public:
    IntrinsicAccesses(IntrinsicInst &call, Collector &collector)
        : call(call), collector(collector), builder(&call), name(call.getCalledFunction()->getName()),
          direction(call.getType()->isVoidTy() ? Direction::Write : Direction::Read) {
        name.consume_front("llvm.");
    }

    void collect() {
        if (auto *bulk = dyn_cast<AnyMemIntrinsic>(&call)) {
            collector.add(call, bulk->getRawDest(), bulk->getLength(), Direction::Write, Certainty::Happens);
            if (auto *copy = dyn_cast<AnyMemTransferInst>(bulk))
                collector.add(call, copy->getRawSource(), bulk->getLength(), Direction::Read, Certainty::Happens);
        } else if (!touchesNothing() && !collectLanes()) {
            collectByAttributes();
        }
    }

private:
    Value *operand(unsigned index) const { return call.getArgOperand(index); }

    bool touchesNothing() const {
        return call.doesNotAccessMemory() || call.onlyAccessesInaccessibleMemory() || call.isAssumeLikeIntrinsic() ||
               name.contains("prefetch") || name.contains("pf.") ||
               startsWithAny(name, {"stackrestore", "va_end", "clear_cache", "instrprof.", "localescape", "xray.",
                                    "fake.use", "x86.sse2.clflush", "x86.clflushopt", "x86.clwb", "x86.cldemote",
                                    "x86.sse3.monitor", "x86.monitorx", "x86.umonitor"});
    }

    bool onlyReads(unsigned index) const {
        return call.onlyReadsMemory() || call.onlyReadsMemory(index) ||
               startsWithAny(name, {"x86.fxrstor", "x86.xrstor", "x86.sse.ldmxcsr", "x86.ldtilecfg", "x86.tileload",
                                    "x86.aesenc", "x86.aesdec", "eh.sjlj.longjmp"}) ||
               (index == 1 && startsWithAny(name, {"va_copy", "x86.movdir64b", "x86.enqcmd"}));
    }

    // Checks only the start of each pointer: no intrinsic that comes here reaches further than a gap is wide.
    void collectByAttributes() {
        for (unsigned index = 0; index < call.arg_size(); index++) {
            if (!operand(index)->getType()->isPointerTy() || call.doesNotAccessMemory(index))
                continue;
            direction = onlyReads(index) ? Direction::Read : Direction::Write;
            if (Access *access = add(operand(index), builder.getInt64(1)))
                access->extent = builder.getInt64(bytesWritten());
            if (startsWithAny(name, {"x86.tileload", "x86.tilestore"}))
                collectDistantRows(operand(index), operand(index + 1));
        }
    }

    uint64_t bytesWritten() const { return name.starts_with("va_") ? vaListBytes : BAILEY_GUARD_UNBOUNDED; }

    // The number of rows is not known here, but rows that are close together cannot step over a gap.
    void collectDistantRows(Value *first, Value *stride) {
        Value *magnitude = builder.CreateBinaryIntrinsic(Intrinsic::abs, stride, builder.getFalse());
        Value *isDistant = builder.CreateICmpUGE(magnitude, builder.getInt64(BAILEY_GUARD_GAP / 2));
        for (unsigned row = 1; row < tileRows; row++)
            add(builder.CreatePtrAdd(first, builder.CreateMul(stride, builder.getInt64(row))), builder.getInt64(1),
                isDistant);
    }

    // A lane that is off may lie anywhere.
    bool collectLanes() {
        bool isPortable = name.starts_with("masked.");
        bool isIndexed = name.starts_with("x86.") && (name.contains("gather") || name.contains("scatter"));
        bool narrows = name.starts_with("x86.avx512.mask.pmov") && name.contains(".mem.");
        bool signMasked = name.starts_with("x86.") && (name.contains(".maskstore") || name.contains(".maskload"));
        bool byteMasked = name == "x86.sse2.maskmov.dqu" || name == "x86.mmx.maskmovq";
        if (!isPortable && !isIndexed && !narrows && !signMasked && !byteMasked)
            return false;
        if (!checks(collector.mode, direction))
            return true;
        if (isPortable)
            collectPortable();
        else if (isIndexed)
            collectIndexed();
        else if (narrows)
            add(operand(0), builder.getInt64(narrowedBytes()), maskBits(operand(2), laneCount(operand(1)->getType())));
        else if (signMasked)
            add(operand(0), laneBytes(operand(1)->getType()), maskBits(operand(1), laneCount(operand(1)->getType())));
        else
            add(operand(2), builder.getInt64(1), byteMaskBits(operand(1)));
        return true;
    }

    // (address, ..., mask, ...) for a load, and (value, address, ..., mask) for a store.
    void collectPortable() {
        bool stores = direction == Direction::Write;
        Value *address = operand(stores ? 1 : 0);
        Value *mask = operand(call.arg_size() - (stores ? 1 : 2));
        Value *size = laneBytes(stores ? operand(0)->getType() : call.getType());
        unsigned lanes = laneCount(mask->getType());
        if (address->getType()->isVectorTy()) {
            for (unsigned lane = 0; lane < lanes; lane++)
                add(builder.CreateExtractElement(address, lane), size, builder.CreateExtractElement(mask, lane));
        } else if (startsWithAny(name, {"masked.compressstore", "masked.expandload"})) {
            Value *bits = maskBits(mask, lanes);
            Value *count =
                builder.CreateZExtOrTrunc(builder.CreateUnaryIntrinsic(Intrinsic::ctpop, bits), builder.getInt64Ty());
            if (Access *access = add(address, size, builder.CreateIsNotNull(bits)))
                access->extent = builder.CreateMul(count, size);
        } else {
            add(address, size, maskBits(mask, lanes));
        }
    }

    // (default, base, indices, mask, scale) for a gather, and (base, mask, indices, value, scale) for a scatter.
    void collectIndexed() {
        bool stores = direction == Direction::Write;
        Type *data = operand(stores ? 3 : 0)->getType();
        unsigned lanes = std::min(laneCount(data), laneCount(operand(2)->getType()));
        Value *bits = maskBits(operand(stores ? 1 : 3), lanes);
        Value *scale = builder.CreateZExt(operand(4), builder.getInt64Ty());
        for (unsigned lane = 0; lane < lanes; lane++) {
            Value *index = builder.CreateSExt(builder.CreateExtractElement(operand(2), lane), builder.getInt64Ty());
            add(builder.CreatePtrAdd(operand(stores ? 0 : 1), builder.CreateMul(index, scale)), laneBytes(data),
                builder.CreateTrunc(builder.CreateLShr(bits, lane), builder.getInt1Ty()));
        }
    }

    // The letter before ".mem." is the size of the stored lanes.
    uint64_t narrowedBytes() const {
        char letter = name.split(".mem.").first.back();
        return letter == 'b' ? 1 : letter == 'w' ? 2 : 4;
    }

    Value *laneBytes(Type *vector) {
        return builder.getInt64(call.getDataLayout().getTypeStoreSize(vector->getScalarType()));
    }

    // A mask is an integer, or a vector whose lanes count by their top bit.
    Value *maskBits(Value *mask, unsigned lanes) {
        if (auto *vector = dyn_cast<FixedVectorType>(mask->getType())) {
            Value *signs = builder.CreateIsNeg(builder.CreateBitCast(mask, VectorType::getInteger(vector)));
            mask = builder.CreateBitCast(signs, builder.getIntNTy(vector->getNumElements()));
        }
        return builder.CreateTrunc(mask, builder.getIntNTy(lanes));
    }

    Value *byteMaskBits(Value *mask) {
        unsigned lanes = mask->getType()->getPrimitiveSizeInBits() / 8;
        return maskBits(builder.CreateBitCast(mask, FixedVectorType::get(builder.getInt8Ty(), lanes)), lanes);
    }

    Access *add(Value *address, Value *size, Value *lanes = nullptr) {
        return collector.add(call, address, size, direction, Certainty::Possible, lanes);
    }

    IntrinsicInst &call;
    Collector &collector;
    IRBuilder<> builder;
    StringRef name;
    Direction direction;
};

} // namespace

void collectIntrinsic(IntrinsicInst &call, Collector &collector) {
    IntrinsicAccesses(call, collector).collect();
}

} // namespace bailey::guard
