// Rewrites whatever the back end would turn into an access, a call or a jump that the verifier cannot follow.
#include "passes/private/Steps.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

using namespace llvm;

namespace bailey::confine {
namespace {

constexpr uint64_t largestInlineCopy = 128;

bool isPrivatePlace(const Value *pointer) {
    const auto *local = dyn_cast<AllocaInst>(pointer);
    return pointer->getType()->getPointerAddressSpace() == privateSpace || (local && local->hasMetadata(secretMark));
}

CallInst *callLibc(IRBuilderBase &builder, const Twine &name, bool isPrivate, Type *result, ArrayRef<Value *> values) {
    SmallVector<Value *> arguments(values);
    for (Value *&argument : arguments)
        if (argument->getType()->isPointerTy())
            argument = builder.CreateAddrSpaceCast(argument, builder.getPtrTy());
    std::string symbol = ((isPrivate ? labels::privateLibcPrefix : labels::publicLibcPrefix) + name).str();
    Module &module = *builder.GetInsertBlock()->getModule();
    return builder.CreateCall(module.getOrInsertFunction(symbol, typeFor(result, arguments)), arguments);
}

void labelLibcCall(CallInst &call, ArrayRef<Value *> arguments, const DenseSet<const Value *> &secrets) {
    for (auto [index, argument] : enumerate(arguments))
        if (secrets.contains(argument))
            call.addParamAttr(index, Attribute::get(call.getContext(), secretMark));
}

// The pieces have one size, and the last may overlap the one before. All are read before any is written.
void expandInline(MemIntrinsic &bulk, uint64_t bytes) {
    IRBuilder<> builder(&bulk);
    uint64_t width = std::min<uint64_t>(bit_floor(bytes), 16);
    Type *type =
        width == 16 ? static_cast<Type *>(FixedVectorType::get(builder.getInt64Ty(), 2)) : builder.getIntNTy(width * 8);
    auto at = [&](Value *start, uint64_t offset) {
        return builder.CreateConstGEP1_64(builder.getInt8Ty(), start, std::min(offset, bytes - width));
    };
    SmallVector<Value *> pieces;
    for (uint64_t offset = 0; offset < bytes; offset += width) {
        if (auto *copy = dyn_cast<MemTransferInst>(&bulk))
            pieces.push_back(
                builder.CreateAlignedLoad(type, at(copy->getRawSource(), offset), Align(1), bulk.isVolatile()));
        else
            pieces.push_back(
                builder.CreateBitCast(builder.CreateVectorSplat(width, cast<MemSetInst>(bulk).getValue()), type));
    }
    for (auto [index, piece] : enumerate(pieces))
        builder.CreateAlignedStore(piece, at(bulk.getRawDest(), index * width), Align(1), bulk.isVolatile());
}

void expandBulk(MemIntrinsic &bulk, const DenseSet<const Value *> &secrets) {
    auto *copy = dyn_cast<MemTransferInst>(&bulk);
    bool isPrivate = isPrivatePlace(bulk.getRawDest());
    bool leaks = copy && isPrivatePlace(copy->getRawSource()) && !isPrivate;
    auto *length = dyn_cast<ConstantInt>(bulk.getLength());
    if (length && length->getZExtValue() <= largestInlineCopy && !leaks) {
        if (!length->isZero())
            expandInline(bulk, length->getZExtValue());
    } else {
        IRBuilder<> builder(&bulk);
        Value *source = copy ? copy->getRawSource() : builder.CreateZExt(bulk.getArgOperand(1), builder.getInt32Ty());
        StringRef name = isa<MemMoveInst>(bulk) ? "memmove" : "memcpy";
        CallInst *call =
            callLibc(builder, copy ? name : "memset", isPrivate, builder.getPtrTy(),
                     {bulk.getRawDest(), source, builder.CreateZExt(bulk.getLength(), builder.getInt64Ty())});
        labelLibcCall(*call, {bulk.getRawDest(), bulk.getArgOperand(1), bulk.getLength()}, secrets);
    }
    bulk.eraseFromParent();
}

// The function of libm that the back end might call for this, in its variant for double.
StringRef libmNameOf(const Instruction &instruction) {
    if (instruction.getOpcode() == Instruction::FRem)
        return "fmod";
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call)
        return {};
    StringRef name = Intrinsic::getBaseName(call->getIntrinsicID()).drop_front(StringRef("llvm.").size());
    StringRef features = instruction.getFunction()->getFnAttribute("target-features").getValueAsString();
    bool isLongDouble = call->getType()->isX86_FP80Ty();
    if (is_contained({"floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"}, name))
        return features.contains("+sse4.1") && !isLongDouble ? "" : name;
    if (name == "fma")
        return features.contains("+fma") && !isLongDouble ? "" : name;
    if (name == "minnum" || name == "maxnum")
        return name == "minnum" ? "fmin" : "fmax";
    if (name == "powi")
        return "pow";
    return is_contained({"pow",  "exp",  "exp2", "exp10", "log",  "log2", "log10", "sin",   "cos",    "tan",
                         "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh",  "ldexp", "lround", "llround"},
                        name)
               ? name
               : "";
}

Value *callLibm(IRBuilderBase &builder, StringRef name, Type *result, SmallVector<Value *> arguments, bool isPrivate) {
    if (auto *vector = dyn_cast<FixedVectorType>(result)) {
        Value *all = Constant::getNullValue(vector);
        for (unsigned lane = 0; lane < vector->getNumElements(); lane++) {
            auto scalars = to_vector(map_range(arguments, [&](Value *argument) {
                return argument->getType()->isVectorTy() ? builder.CreateExtractElement(argument, lane) : argument;
            }));
            all = builder.CreateInsertElement(
                all, callLibm(builder, name, vector->getElementType(), scalars, isPrivate), lane);
        }
        return all;
    }
    Type *type = arguments[0]->getType();
    if (name == "pow" && arguments[1]->getType()->isIntegerTy())
        arguments[1] = builder.CreateSIToFP(arguments[1], type);
    StringRef suffix = type->isFloatTy() ? "f" : "";
    CallInst *call = callLibc(builder, name + (type->isX86_FP80Ty() ? "l" : suffix), isPrivate, result, arguments);
    if (isPrivate) {
        Attribute secret = Attribute::get(builder.getContext(), secretMark);
        call->addRetAttr(secret);
        for (unsigned index = 0; index < arguments.size(); index++)
            call->addParamAttr(index, secret);
    }
    return call;
}

// bsf and bsr leave their destination alone if the input is zero, and it might hold a secret.
Value *countZeroes(IRBuilderBase &builder, IntrinsicInst &count) {
    Value *input = count.getArgOperand(0);
    unsigned bits = count.getType()->getIntegerBitWidth();
    bool isLeading = count.getIntrinsicID() == Intrinsic::ctlz;
    Value *result = cast<Constant>(count.getArgOperand(1))->isNullValue() ? builder.getInt64(bits) : nullptr;
    unsigned words = divideCeil(bits, 64);
    // The last word that is not zero decides.
    for (unsigned index = 0; index < words; index++) {
        unsigned start = 64 * (isLeading ? index : words - 1 - index);
        Value *word = builder.CreateZExtOrTrunc(start ? builder.CreateLShr(input, start) : input, builder.getInt64Ty());
        Value *found =
            emitAssembly(builder, word->getType(), isLeading ? "bsrq $0, $0" : "bsfq $0, $0", "=r,0,~{flags}", word);
        found = isLeading ? builder.CreateSub(builder.getInt64(bits - 1 - start), found)
                          : builder.CreateAdd(found, builder.getInt64(start));
        result = result ? builder.CreateSelect(builder.CreateIsNull(word), result, found) : found;
    }
    return builder.CreateZExtOrTrunc(result, count.getType());
}

// The back end would index a copy of the vector on the machine stack.
Value *chooseLane(IRBuilderBase &builder, Instruction &access) {
    Value *vector = access.getOperand(0);
    Value *index = access.getOperand(access.getNumOperands() - 1);
    Value *result = Constant::getNullValue(access.getType());
    for (unsigned lane = 0; lane < cast<FixedVectorType>(vector->getType())->getNumElements(); lane++) {
        Value *chosen = isa<ExtractElementInst>(access)
                            ? builder.CreateExtractElement(vector, lane)
                            : builder.CreateInsertElement(vector, access.getOperand(1), lane);
        result =
            builder.CreateSelect(builder.CreateICmpEQ(index, ConstantInt::get(index->getType(), lane)), chosen, result);
    }
    return result;
}

// The back end would index a table of constants for each of these.
Value *withoutConstantTable(IRBuilderBase &builder, Instruction &instruction) {
    Type *type = instruction.getType();
    if (auto *select = dyn_cast<SelectInst>(&instruction); select && isa<ConstantFP>(select->getTrueValue()) &&
                                                           isa<ConstantFP>(select->getFalseValue()) &&
                                                           !type->isVectorTy()) {
        Value *hidden =
            emitAssembly(builder, type, "", type->isX86_FP80Ty() ? "={st},0" : "=x,0", select->getTrueValue());
        return builder.CreateSelect(select->getCondition(), hidden, select->getFalseValue());
    }
    if (!isa<UIToFPInst, SIToFPInst>(instruction))
        return nullptr;
    Value *input = instruction.getOperand(0);
    auto hide = [&](Value *number) { return emitAssembly(builder, number->getType(), "", "=r,0", number); };
    if (input->getType()->isIntegerTy(1))
        return builder.CreateSIToFP(
            hide(builder.CreateIntCast(input, builder.getInt32Ty(), isa<SIToFPInst>(instruction))), type);
    if (auto *widened = dyn_cast<CastInst>(input);
        widened && widened->getSrcTy()->isIntegerTy(1) && input->getType()->isIntegerTy(32))
        return builder.CreateCast(cast<CastInst>(instruction).getOpcode(), hide(input), type);
    if (!isa<UIToFPInst>(instruction) || !type->isX86_FP80Ty() || !input->getType()->isIntegerTy(64))
        return nullptr;
    Value *high = builder.CreateSIToFP(hide(builder.CreateLShr(input, 1)), type);
    return builder.CreateFAdd(builder.CreateFAdd(high, high),
                              builder.CreateSIToFP(hide(builder.CreateAnd(input, 1)), type));
}

Value *replacementFor(Instruction &instruction, const DenseSet<const Value *> &secrets) {
    IRBuilder<> builder(&instruction);
    auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (StringRef name = libmNameOf(instruction); !name.empty())
        return callLibm(builder, name, instruction.getType(),
                        SmallVector<Value *>(intrinsic ? intrinsic->args() : instruction.operands()),
                        secrets.contains(&instruction));
    if (isa<ExtractElementInst, InsertElementInst>(instruction) &&
        !isa<Constant>(instruction.getOperand(instruction.getNumOperands() - 1)))
        return chooseLane(builder, instruction);
    if (!intrinsic)
        return withoutConstantTable(builder, instruction);
    switch (intrinsic->getIntrinsicID()) {
    case Intrinsic::ctlz:
    case Intrinsic::cttz:
        if (instruction.getType()->isIntegerTy())
            return countZeroes(builder, *intrinsic);
        break;
    case Intrinsic::returnaddress:
    case Intrinsic::frameaddress:
    case Intrinsic::addressofreturnaddress:
    case Intrinsic::eh_sjlj_setjmp:
    case Intrinsic::eh_sjlj_longjmp:
    case Intrinsic::read_register:
    case Intrinsic::write_register:
        refuse(instruction, "-fbailey-private keeps the machine stack out of reach, so it has no " +
                                Intrinsic::getBaseName(intrinsic->getIntrinsicID()));
        break;
    default:
        break;
    }
    return nullptr;
}

Constant *withoutUndefined(Constant *constant) {
    if (isa<UndefValue>(constant))
        return Constant::getNullValue(constant->getType());
    if (!isa<ConstantAggregate>(constant))
        return constant;
    auto parts =
        to_vector(map_range(constant->operands(), [](Value *part) { return withoutUndefined(cast<Constant>(part)); }));
    if (auto *type = dyn_cast<StructType>(constant->getType()))
        return ConstantStruct::get(type, parts);
    if (auto *type = dyn_cast<ArrayType>(constant->getType()))
        return ConstantArray::get(type, parts);
    return ConstantVector::get(parts);
}

} // namespace

bool isWideDivision(const Instruction &instruction) {
    return instruction.isIntDivRem() && instruction.getType()->isIntegerTy() &&
           instruction.getType()->getIntegerBitWidth() > 64;
}

void expandForBackEnd(Function &function) {
    numberLabels(function);
    DenseSet<const Value *> secrets = findSecrets(function, isPrivatePlace);
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
        if (auto *bulk = dyn_cast<MemIntrinsic>(instruction)) {
            expandBulk(*bulk, secrets);
        } else if (isWideDivision(*instruction) && !touchesPrivateData(function)) {
            if (instruction->getOpcode() == Instruction::UDiv || instruction->getOpcode() == Instruction::SDiv)
                expandDivision(cast<BinaryOperator>(instruction));
            else
                expandRemainder(cast<BinaryOperator>(instruction));
        } else if (Value *replacement = replacementFor(*instruction, secrets)) {
            if (secrets.erase(instruction))
                secrets.insert(replacement);
            replaceAndErase(*instruction, replacement);
        }
    }
}

// An undefined value is whatever a register last held.
void zeroUndefinedValues(Function &function) {
    for (Instruction &instruction : instructions(function))
        for (Use &operand : instruction.operands())
            if (auto *constant = dyn_cast<Constant>(operand))
                operand = withoutUndefined(constant);
}

} // namespace bailey::confine
