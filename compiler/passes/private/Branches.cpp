// Keeps the optimiser and the back end from adding a branch on private data, where the source has none. It applies to
// the whole of a function that touches such data, since a barrier in the source can hide which values are private.
#include "passes/private/Private.h"
#include "passes/private/Steps.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace bailey::confine {
namespace {

// For the passes that no attribute restrains. It lasts for the process, which compiles only this file.
void setOption(StringRef name, StringRef value) {
    if (cl::Option *option = cl::getRegisteredOptions().lookup(name); option && !option->getNumOccurrences())
        option->addOccurrence(0, name, value);
}

// Ones if the condition holds, and otherwise zeroes. The back end cannot see that it is a choice.
Value *maskFor(IRBuilderBase &builder, Value *condition, Type *type) {
    Type *word = builder.getInt64Ty();
    return builder.CreateSExtOrTrunc(emitAssembly(builder, word, "", "=r,0", builder.CreateSExt(condition, word)),
                                     type);
}

// Only general registers of 16 bits or more have a conditional move.
Value *chooseByMask(IRBuilderBase &builder, SelectInst &choice) {
    Type *type = choice.getType();
    unsigned bits = type->getPrimitiveSizeInBits();
    if (!bits || choice.getCondition()->getType()->isVectorTy() || (type->isIntegerTy() && bits >= 16))
        return nullptr;
    // The value that is not chosen may be poison.
    auto bitsOf = [&](Value *value) {
        return builder.CreateBitCast(builder.CreateFreeze(value), builder.getIntNTy(bits));
    };
    Value *otherwise = bitsOf(choice.getFalseValue());
    Value *difference = builder.CreateXor(bitsOf(choice.getTrueValue()), otherwise);
    Value *mask = maskFor(builder, choice.getCondition(), difference->getType());
    return builder.CreateBitCast(builder.CreateXor(otherwise, builder.CreateAnd(difference, mask)), type);
}

// The processor converts only signed numbers. So a large one is halved first, and keeps its lowest bit for rounding.
Value *convertUnsigned(IRBuilderBase &builder, Value *number, Type *type) {
    if (auto *vector = dyn_cast<FixedVectorType>(type)) {
        Value *all = Constant::getNullValue(vector);
        for (unsigned lane = 0; lane < vector->getNumElements(); lane++)
            all = builder.CreateInsertElement(
                all, convertUnsigned(builder, builder.CreateExtractElement(number, lane), vector->getElementType()),
                lane);
        return all;
    }
    Value *isLarge = emitAssembly(builder, number->getType(), "", "=r,0", builder.CreateLShr(number, 63));
    Value *halved = builder.CreateOr(builder.CreateLShr(number, isLarge), builder.CreateAnd(number, isLarge));
    return builder.CreateFMul(builder.CreateSIToFP(halved, type),
                              builder.CreateSIToFP(builder.CreateAdd(isLarge, builder.getInt64(1)), type));
}

Value *negateIf(IRBuilderBase &builder, Value *mask, Value *number) {
    return builder.CreateSub(builder.CreateXor(number, mask), mask);
}

// Long division, with a round for every bit whatever the numbers are.
Value *divide(IRBuilderBase &builder, Instruction &division) {
    Type *type = division.getType();
    unsigned bits = type->getIntegerBitWidth();
    Constant *zero = Constant::getNullValue(type);
    unsigned opcode = division.getOpcode();
    auto signOf = [&](Value *number) {
        return opcode == Instruction::SDiv || opcode == Instruction::SRem ? builder.CreateAShr(number, bits - 1) : zero;
    };
    Value *dividendSign = signOf(division.getOperand(0));
    Value *divisorSign = signOf(division.getOperand(1));
    Value *dividend = negateIf(builder, dividendSign, division.getOperand(0));
    Value *divisor = negateIf(builder, divisorSign, division.getOperand(1));

    BasicBlock *before = division.getParent();
    BasicBlock *loop = before->splitBasicBlock(&division);
    BasicBlock *after = loop->splitBasicBlock(&division);
    loop->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(loop);
    auto startWith = [&](Value *first) {
        PHINode *variable = builder.CreatePHI(first->getType(), 2);
        variable->addIncoming(first, before);
        return variable;
    };
    PHINode *rounds = startWith(builder.getInt32(bits));
    PHINode *remainder = startWith(zero);
    // The quotient's bits come in as the dividend's go out.
    PHINode *digits = startWith(dividend);
    Value *part = builder.CreateOr(builder.CreateShl(remainder, 1), builder.CreateLShr(digits, bits - 1));
    Value *fits = maskFor(builder, builder.CreateICmpUGE(part, divisor), type);
    Value *rest = builder.CreateSub(part, builder.CreateAnd(divisor, fits));
    Value *quotient = builder.CreateSub(builder.CreateShl(digits, 1), fits);
    Value *left = builder.CreateSub(rounds, builder.getInt32(1));
    rounds->addIncoming(left, loop);
    remainder->addIncoming(rest, loop);
    digits->addIncoming(quotient, loop);
    builder.CreateCondBr(builder.CreateIsNull(left), after, loop);

    builder.SetInsertPoint(&division);
    return opcode == Instruction::URem || opcode == Instruction::SRem
               ? negateIf(builder, dividendSign, rest)
               : negateIf(builder, builder.CreateXor(dividendSign, divisorSign), quotient);
}

Value *withoutBranch(Instruction &instruction) {
    IRBuilder<> builder(&instruction);
    if (auto *choice = dyn_cast<SelectInst>(&instruction)) {
        choice->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(builder.getContext(), {}));
        return chooseByMask(builder, *choice);
    }
    if (isa<UIToFPInst>(instruction) && instruction.getOperand(0)->getType()->getScalarSizeInBits() > 32 &&
        instruction.getOperand(0)->getType()->getScalarSizeInBits() <= 64) {
        Value *number = instruction.getOperand(0);
        return convertUnsigned(builder, builder.CreateZExt(number, number->getType()->getWithNewBitWidth(64)),
                               instruction.getType());
    }
    return isWideDivision(instruction) ? divide(builder, instruction) : nullptr;
}

} // namespace

bool touchesPrivateData(const Function &function) {
    return function.hasFnAttribute(Attribute::NoImplicitFloat);
}

// At -O3, a choice that is the same in every round would become a branch between two copies of the loop.
void keepLoopsWhole(const Module &module) {
    if (any_of(module, touchesPrivateData))
        setOption("unswitch-threshold", "0");
}

void keepBranchesOut(Function &function) {
    if (!touchesPrivateData(function))
        return;
    // These test whether a division can take a shorter way.
    StringRef features = function.getFnAttribute("target-features").getValueAsString();
    function.addFnAttr("target-features",
                       (features + (features.empty() ? "" : ",") + "-idivq-to-divl,-idivl-to-divb").str());
    // It spares a move that is marked unpredictable, but those made for a maximum or a wide shift have no mark.
    setOption("x86-cmov-converter", "false");
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
        if (Value *replacement = withoutBranch(*instruction))
            replaceAndErase(*instruction, replacement);
}

} // namespace bailey::confine
