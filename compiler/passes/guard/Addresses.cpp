#include "passes/guard/Addresses.h"

#include "abi/hardened.h"
#include "passes/Support.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <map>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr unsigned deepest = 8;
constexpr uint64_t largestOffset = BAILEY_GUARD_GAP / 2;
// A larger constant goes into the base, rounded down to this.
constexpr uint64_t constantStep = BAILEY_GUARD_GAP / 8;

ConstantRange rangeOf(const Value *value, unsigned depth = 0) {
    unsigned bits = value->getType()->getIntegerBitWidth();
    if (const auto *constant = dyn_cast<ConstantInt>(value))
        return {constant->getValue()};
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || depth == deepest)
        return ConstantRange::getFull(bits);
    auto operand = [&](unsigned index) { return rangeOf(instruction->getOperand(index), depth + 1); };
    // The back end may extend a value that is said not to be negative in either way.
    if (isa<ZExtInst>(instruction) && instruction->hasNonNeg())
        return operand(0).zeroExtend(bits).unionWith(operand(0).signExtend(bits));
    if (isa<ZExtInst, SExtInst, TruncInst>(instruction))
        return operand(0).castOp(cast<CastInst>(instruction)->getOpcode(), bits);
    if (isa<SelectInst>(instruction))
        return operand(1).unionWith(operand(2));
    if (const auto *extreme = dyn_cast<MinMaxIntrinsic>(instruction))
        return ConstantRange::intrinsic(extreme->getIntrinsicID(), {operand(0), operand(1)});
    // The machine wraps the count of a shift that is too far.
    const auto *binary = dyn_cast<BinaryOperator>(instruction);
    if (binary && (!binary->isShift() || isa<ConstantInt>(binary->getOperand(1))))
        return operand(0).binaryOp(binary->getOpcode(), operand(1));
    return ConstantRange::getFull(bits);
}

uint64_t reachOf(const ConstantRange &range) {
    if (range.isEmptySet())
        return UINT64_MAX;
    return std::max(range.getSignedMin().abs().getZExtValue(), range.getSignedMax().abs().getZExtValue());
}

ConstantRange scaledRange(const Value *value, uint64_t factor) {
    if (!value->getType()->isIntegerTy())
        return ConstantRange::getFull(addressBits);
    return rangeOf(value).sextOrTrunc(addressBits).multiply(APInt(addressBits, factor));
}

class Sum {
public:
    explicit Sum(const DataLayout &layout, uint64_t constant = 0) : layout(layout), constant(constant) {}

    void add(Value *value, uint64_t factor, unsigned depth = 0) {
        if (const auto *number = dyn_cast<ConstantInt>(value)) {
            constant += factor * number->getValue().sextOrTrunc(addressBits).getZExtValue();
            return;
        }
        if (isa<ConstantPointerNull>(value))
            return;
        if (ConstantRange range = spread.add(scaledRange(value, factor)); reachOf(range) <= largestOffset)
            spread = range;
        else if (depth == deepest || !addParts(value, factor, depth + 1))
            factors[value] += factor;
    }

    Address finish() const {
        Address address;
        for (auto [value, factor] : factors)
            if (factor)
                address.base.terms.emplace_back(value, factor);
        if (constant + constantStep > 2 * constantStep)
            address.base.constant = alignDown(constant, constantStep);
        address.reach = reachOf(spread.add(APInt(addressBits, constant - address.base.constant)));
        return address;
    }

private:
    bool addParts(Value *value, uint64_t factor, unsigned depth) {
        if (auto *element = dyn_cast<GEPOperator>(value))
            return addElement(*element, factor, depth);
        auto *binary = dyn_cast<BinaryOperator>(value);
        if (!binary || !binary->getType()->isIntegerTy(addressBits))
            return false;
        Value *left = binary->getOperand(0);
        Value *right = binary->getOperand(1);
        const auto *number = dyn_cast<ConstantInt>(right);
        switch (binary->getOpcode()) {
        case Instruction::Add:
        case Instruction::Sub:
            add(left, factor, depth);
            add(right, binary->getOpcode() == Instruction::Add ? factor : -factor, depth);
            return true;
        case Instruction::Or: {
            // An `or` with a constant adds between zero and that constant.
            if (!number || number->getValue().ugt(constantStep))
                return false;
            ConstantRange added(APInt(addressBits, 0), number->getValue() + 1);
            ConstantRange range = spread.add(added.multiply(APInt(addressBits, factor)));
            if (reachOf(range) > largestOffset)
                return false;
            spread = range;
            add(left, factor, depth);
            return true;
        }
        case Instruction::Mul:
        case Instruction::Shl:
            if (!number || (binary->isShift() && number->getValue().uge(addressBits)))
                return false;
            add(left, binary->isShift() ? factor << number->getZExtValue() : factor * number->getZExtValue(), depth);
            return true;
        default:
            return false;
        }
    }

    bool addElement(GEPOperator &element, uint64_t factor, unsigned depth) {
        if (!element.getType()->isPointerTy() || element.getPointerAddressSpace() != 0)
            return false;
        add(element.getPointerOperand(), factor, depth);
        for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
            if (StructType *structure = index.getStructTypeOrNull())
                constant += factor * layout.getStructLayout(structure)->getElementOffset(
                                         cast<ConstantInt>(index.getOperand())->getZExtValue());
            else
                add(index.getOperand(), factor * index.getSequentialElementStride(layout), depth);
        }
        return true;
    }

    const DataLayout &layout;
    std::map<Value *, uint64_t> factors;
    uint64_t constant;
    ConstantRange spread{APInt(addressBits, 0)};
};

// How many bytes are known to be there, or nothing for a pointer that could be anywhere.
std::optional<uint64_t> knownBytesAt(const Value *pointer, const DataLayout &layout) {
    if (const auto *call = dyn_cast<CallBase>(pointer)) {
        if (call->getIntrinsicID() == Intrinsic::threadlocal_address)
            return knownBytesAt(call->getArgOperand(0), layout);
        if (call->getCalledOperand()->getName() == "__errno_location")
            return sizeof(int);
    }
    if (const auto *local = dyn_cast<AllocaInst>(pointer))
        return local->getAllocationSize(layout).value_or(TypeSize::getFixed(0));
    if (const auto *parameter = dyn_cast<Argument>(pointer); parameter && parameter->hasByValAttr())
        return parameter->getPassPointeeByValueCopySize(layout);
    if (const auto *global = dyn_cast<GlobalValue>(pointer))
        return global->getValueType()->isSized() ? layout.getTypeAllocSize(global->getValueType()).getFixedValue() : 0;
    return std::nullopt;
}

// Whether the base lies in a known object, or just past it.
bool isInKnownObject(const Base &base, const DataLayout &layout, unsigned depth) {
    Value *root = nullptr;
    ConstantRange offset(APInt(addressBits, base.constant));
    for (auto [value, factor] : base.terms) {
        if (!root && factor == 1 && value->getType()->isPointerTy())
            root = value;
        else
            offset = offset.add(scaledRange(value, factor));
    }
    if (offset.isEmptySet())
        return false;
    if (std::optional<uint64_t> bytes = root ? knownBytesAt(root, layout) : 0)
        return offset.getUnsignedMax().ule(*bytes);
    auto *choice = dyn_cast<SelectInst>(root);
    return choice && depth < 2 && reachOf(offset) == 0 &&
           all_of(
               drop_begin(choice->operands()),
               [&](Value *arm) {
                   Address address = split(arm, layout);
                   return address.reach == 0 && isInKnownObject(address.base, layout, depth + 1);
               });
}

} // namespace

Address split(Value *pointer, const DataLayout &layout) {
    Sum sum(layout);
    sum.add(pointer, 1);
    return sum.finish();
}

std::pair<Value *, int64_t> withoutOffset(Value *pointer, const DataLayout &layout) {
    constexpr uint64_t nullPageBytes = 4096;
    APInt offset(addressBits, 0);
    Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
    if (offset.abs().uge(nullPageBytes) || base->getType() != pointer->getType())
        return {pointer, 0};
    return {base, offset.getSExtValue()};
}

Address onEdge(const Base &base, const BasicBlock *source, const BasicBlock *block, const DataLayout &layout) {
    Sum sum(layout, base.constant);
    for (auto [value, factor] : base.terms)
        sum.add(value->DoPHITranslation(block, source), factor);
    return sum.finish();
}

bool isKnownObject(const Base &base, const DataLayout &layout) {
    return isInKnownObject(base, layout, 0);
}

bool isNearLocal(Value *pointer, uint64_t size, const DataLayout &layout) {
    if (const auto *call = dyn_cast<CallBase>(pointer))
        return call->getCalledOperand()->getName() == "__errno_location" && size <= sizeof(int);
    return isNearKnownObject(pointer, size, layout) &&
           any_of(split(pointer, layout).base.terms, [](const Base::Term &term) {
               return isa<AllocaInst, Argument>(term.first) && term.first->getType()->isPointerTy();
           });
}

bool isNearKnownObject(Value *pointer, uint64_t size, const DataLayout &layout) {
    Address address = split(pointer, layout);
    return isKnownObject(address.base, layout) && address.reach + size < BAILEY_GUARD_GAP;
}

} // namespace bailey::guard
