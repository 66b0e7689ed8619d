// The calling convention of untrusted code: System V's registers, each with a label, and a buffer on the public data
// stack in place of the machine stack.
#include "passes/private/Steps.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <abi/private.h>

using namespace llvm;

namespace bailey::confine {
namespace {

constexpr unsigned integerRegisters = BAILEY_PORTAL_FIRST_FLOAT;
constexpr unsigned floatRegisters = BAILEY_PORTAL_IN_BUFFER - BAILEY_PORTAL_FIRST_FLOAT;
// The place of the buffer's address, in a function that has been rewritten.
constexpr unsigned bufferRegister = BAILEY_PORTAL_IN_BUFFER + 1;

bool isInteger(const Type *type) {
    return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

bool isFloat(const Type *type) {
    return (type->isFloatingPointTy() || type->isVectorTy()) && type->getPrimitiveSizeInBits() <= 64;
}

void placeResults(Convention &convention, Type *result, bool isPrivate) {
    if (result->isIntegerTy(128))
        convention.results.assign(2, Type::getInt64Ty(result->getContext()));
    else if (result->isStructTy())
        append_range(convention.results, result->subtypes());
    else if (!result->isVoidTy())
        convention.results.push_back(result);
    uint32_t shown = 0;
    for (const Type *part : convention.results) {
        if (isInteger(part)) {
            shown |= shown & BAILEY_HIDES_RAX ? BAILEY_HIDES_RDX : BAILEY_HIDES_RAX;
        } else if (isFloat(part)) {
            shown |= shown & BAILEY_HIDES_XMM0 ? BAILEY_HIDES_XMM1 : BAILEY_HIDES_XMM0;
        } else if (part->isX86_FP80Ty()) {
            shown |= BAILEY_HIDES_X87;
            convention.word |= BAILEY_RETURNS_X87;
        } else {
            shown |= BAILEY_HIDES_XMM0 | BAILEY_HIDES_VECTOR;
        }
    }
    convention.word |= BAILEY_HIDES_ALL & ~(isPrivate ? 0 : shown);
}

Convention assignPlaces(FunctionType &type, ArrayRef<Type *> types, const AttributeList &attributes,
                        const DataLayout &layout) {
    Convention convention;
    convention.hasBuffer = type.isVarArg();
    unsigned integers = 0;
    unsigned floats = 0;
    for (auto [index, argumentType] : enumerate(types)) {
        AttributeSet marks = attributes.getParamAttrs(index);
        Type *stored = marks.getByValType() ? marks.getByValType() : argumentType;
        Convention::Argument argument{BAILEY_PORTAL_IN_BUFFER, marks.hasAttribute(secretMark), 0,
                                      layout.getTypeAllocSize(stored), layout.getABITypeAlign(stored)};
        bool isCopy = marks.hasAttribute(Attribute::ByVal);
        if (!marks.getAttribute(secretCopyAttribute).getValueAsString().empty()) {
            marks.getAttribute(secretCopyAttribute).getValueAsString().getAsInteger(10, argument.bytes);
            argument.isPrivate = isCopy = true;
        }
        bool suitsRegister = index < type.getNumParams() && !isCopy;
        if (marks.hasAttribute(Attribute::Nest)) {
            argument.place = bufferRegister;
            convention.word |= BAILEY_TAKES_BUFFER;
        } else if (suitsRegister && isInteger(stored) && integers < integerRegisters) {
            convention.word |= argument.isPrivate ? 0 : BAILEY_TAKES_INTEGERS(1) << integers;
            argument.place = integers++;
        } else if (suitsRegister && isFloat(stored) && floats < floatRegisters) {
            convention.word |= argument.isPrivate ? 0 : BAILEY_TAKES_FLOATS(1) << floats;
            argument.place = BAILEY_PORTAL_FIRST_FLOAT + floats++;
        } else {
            argument.alignment = std::max(Align(8), isCopy ? marks.getAlignment().valueOrOne() : argument.alignment);
            argument.offset = alignTo(convention.bufferBytes, argument.alignment);
            convention.bufferBytes = argument.offset + alignTo(argument.bytes, 8);
            convention.hasBuffer = true;
        }
        if (index < type.getNumParams())
            convention.namedBytes = convention.bufferBytes;
        convention.arguments.push_back(argument);
    }
    convention.word |= convention.hasBuffer ? BAILEY_TAKES_BUFFER : 0;
    convention.word |= attributes.hasFnAttr(Attribute::ReturnsTwice) ? BAILEY_RETURNS_TWICE : 0;
    placeResults(convention, type.getReturnType(), attributes.hasRetAttr(secretMark));
    return convention;
}

// A narrow value leaves the rest of its register as it was, and that may be a secret.
Type *widened(Type *type) {
    LLVMContext &context = type->getContext();
    if (type->isStructTy())
        return StructType::get(context, to_vector(map_range(type->subtypes(), widened)));
    if (type->isIntegerTy() && isInteger(type))
        return Type::getIntNTy(context, type->getIntegerBitWidth() <= 32 ? 32 : 64);
    return isFloat(type) ? Type::getDoubleTy(context) : type;
}

Value *convert(IRBuilderBase &builder, Value *value, Type *type, bool isSigned = false) {
    if (value->getType() == type)
        return value;
    if (type->isStructTy()) {
        Value *whole = Constant::getNullValue(type);
        for (auto [index, part] : enumerate(type->subtypes()))
            whole = builder.CreateInsertValue(whole, convert(builder, builder.CreateExtractValue(value, index), part),
                                              index);
        return whole;
    }
    Value *bits = builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
    return builder.CreateBitCast(
        builder.CreateIntCast(bits, builder.getIntNTy(type->getPrimitiveSizeInBits()), isSigned), type);
}

struct Lowered {
    FunctionType *type;
    AttributeList attributes;
};

Lowered lowered(FunctionType &type, const AttributeList &attributes, const Convention &convention) {
    LLVMContext &context = type.getContext();
    auto labelOf = [&](AttributeSet marks) {
        AttrBuilder kept(context);
        if (marks.hasAttribute(secretMark))
            kept.addAttribute(secretMark);
        if (marks.getStructRetType())
            kept.addStructRetAttr(marks.getStructRetType());
        return AttributeSet::get(context, kept);
    };
    SmallVector<Type *> types;
    SmallVector<AttributeSet> marks;
    for (auto [index, argument] : enumerate(convention.arguments)) {
        if (argument.place != BAILEY_PORTAL_IN_BUFFER) {
            types.push_back(widened(type.getParamType(index)));
            marks.push_back(labelOf(attributes.getParamAttrs(index)));
        }
    }
    if (convention.hasBuffer) {
        types.push_back(PointerType::getUnqual(context));
        marks.push_back(AttributeSet().addAttribute(context, Attribute::Nest));
    }
    AttributeSet own = attributes.getFnAttrs();
    for (Attribute::AttrKind stale :
         {Attribute::AllocSize, Attribute::AllocKind, Attribute::Memory, Attribute::Speculatable})
        own = own.removeAttribute(context, stale);
    return {FunctionType::get(widened(type.getReturnType()), types, false),
            AttributeList::get(context, own, labelOf(attributes.getRetAttrs()), marks)};
}

Value *slotOf(IRBuilderBase &builder, Value *buffer, uint64_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), buffer, offset);
}

Value *asPrivate(IRBuilderBase &builder, Value *pointer) {
    return builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(privateSpace));
}

void storeArgument(CallInst &call, unsigned index, const Convention::Argument &argument, Value *buffer) {
    IRBuilder<> builder(&call);
    Value *value = call.getArgOperand(index);
    Value *slot = slotOf(builder, buffer, argument.offset);
    if (call.getAttributes().hasParamAttr(index, Attribute::ByVal)) {
        builder.CreateMemCpy(slot, {}, value, {}, argument.bytes);
        return;
    }
    if (value->getType()->isIntegerTy() && isInteger(value->getType()))
        value = builder.CreateIntCast(value, builder.getInt64Ty(), call.paramHasAttr(index, Attribute::SExt));
    if (call.getAttributes().hasParamAttr(index, secretMark)) {
        AllocaInst *copy = newLocal(*call.getFunction(), alignTo(argument.bytes, 8), argument.alignment);
        copy->setMetadata(secretMark, MDNode::get(call.getContext(), {}));
        builder.CreateStore(value, asPrivate(builder, copy));
        value = copy;
    }
    builder.CreateAlignedStore(value, slot, Align(8));
}

// A buffer is in use only during its call, so one serves all of a function's calls.
Value *growBuffer(AllocaInst *&buffer, Function &function, const Convention &convention) {
    // open and fcntl read a word that their callers may leave out.
    if (!buffer) {
        buffer = newLocal(function, 16, Align(16));
        buffer->setMetadata(bufferMark, MDNode::get(function.getContext(), {}));
    }
    if (convention.bufferBytes > buffer->getAllocatedType()->getArrayNumElements())
        buffer->setAllocatedType(ArrayType::get(Type::getInt8Ty(function.getContext()), convention.bufferBytes));
    for (const Convention::Argument &argument : convention.arguments)
        buffer->setAlignment(std::max(buffer->getAlign(), argument.alignment));
    return buffer;
}

void rewriteCall(CallInst &call, AllocaInst *&sharedBuffer) {
    Convention convention = conventionOf(call);
    Value *buffer = convention.hasBuffer ? growBuffer(sharedBuffer, *call.getFunction(), convention) : nullptr;
    IRBuilder<> builder(&call);
    SmallVector<Value *> values;
    for (auto [index, argument] : enumerate(convention.arguments)) {
        Value *value = call.getArgOperand(index);
        if (argument.place == BAILEY_PORTAL_IN_BUFFER)
            storeArgument(call, index, argument, buffer);
        else
            values.push_back(
                convert(builder, value, widened(value->getType()), call.paramHasAttr(index, Attribute::SExt)));
    }
    if (buffer)
        values.push_back(buffer);
    auto [type, attributes] = lowered(*call.getFunctionType(), call.getAttributes(), convention);
    CallInst *replacement = builder.CreateCall(type, call.getCalledOperand(), values);
    replacement->setAttributes(attributes);
    if (call.canReturnTwice())
        replacement->setCanReturnTwice();
    if (call.isMustTailCall() && buffer)
        refuse(call, "-fbailey-private cannot make a musttail call whose arguments do not fit in registers");
    else if (!buffer)
        replacement->setTailCallKind(call.isMustTailCall() && type->getReturnType() != call.getType()
                                         ? CallInst::TCK_Tail
                                         : call.getTailCallKind());
    if (!call.use_empty())
        call.replaceAllUsesWith(convert(builder, replacement, call.getType()));
    call.eraseFromParent();
}

Value *loadArgument(IRBuilderBase &builder, Argument &parameter, const Convention::Argument &argument, Value *buffer) {
    Value *slot = slotOf(builder, buffer, argument.offset);
    if (parameter.hasByValAttr())
        return slot;
    if (parameter.getParent()->getAttributes().hasParamAttr(parameter.getArgNo(), secretMark))
        slot = asPrivate(builder, builder.CreateLoad(builder.getPtrTy(), slot));
    return builder.CreateAlignedLoad(parameter.getType(), slot, Align(8));
}

// Clang's va_arg goes straight to the overflow area of a list whose registers are used up.
void rewriteVariadicIntrinsic(Instruction &instruction, Value *buffer, uint64_t namedBytes) {
    constexpr uint64_t usedUpRegisters = (uint64_t{176} << 32) | 48;
    IRBuilder<> builder(&instruction);
    if (auto *start = dyn_cast<VAStartInst>(&instruction)) {
        builder.CreateStore(builder.getInt64(usedUpRegisters), start->getArgList());
        builder.CreateStore(slotOf(builder, buffer, namedBytes), slotOf(builder, start->getArgList(), 8));
        builder.CreateStore(builder.getInt64(0), slotOf(builder, start->getArgList(), 16));
    } else if (auto *copy = dyn_cast<VACopyInst>(&instruction)) {
        builder.CreateMemCpy(copy->getDest(), {}, copy->getSrc(), {}, vaListBytes);
    } else if (!isa<VAEndInst>(instruction)) {
        return;
    }
    instruction.eraseFromParent();
}

void rewriteFunction(Function &original) {
    Convention convention = conventionOf(original);
    if (any_of(convention.results, [](const Type *part) { return part->getPrimitiveSizeInBits() > 128; }))
        refuse(original, "-fbailey-private cannot return a vector of more than 16 bytes");
    auto [type, attributes] = lowered(*original.getFunctionType(), original.getAttributes(), convention);
    Function *function = Function::Create(type, original.getLinkage());
    original.getParent()->getFunctionList().insert(original.getIterator(), function);
    function->copyAttributesFrom(&original);
    function->setComdat(original.getComdat());
    function->setAttributes(attributes);
    function->setCallingConv(CallingConv::C);
    function->copyMetadata(&original, 0);
    function->takeName(&original);
    function->splice(function->begin(), &original);

    IRBuilder<> builder(&function->getEntryBlock(), function->getEntryBlock().begin());
    Value *buffer = convention.hasBuffer ? function->getArg(function->arg_size() - 1) : nullptr;
    Argument *next = function->arg_begin();
    for (auto [parameter, argument] : zip(original.args(), convention.arguments))
        parameter.replaceAllUsesWith(argument.place == BAILEY_PORTAL_IN_BUFFER
                                         ? loadArgument(builder, parameter, argument, buffer)
                                         : convert(builder, next++, parameter.getType()));
    for (Instruction &instruction : make_early_inc_range(instructions(*function))) {
        if (auto *exit = dyn_cast<ReturnInst>(&instruction); exit && exit->getReturnValue()) {
            builder.SetInsertPoint(exit);
            exit->setOperand(0, convert(builder, exit->getReturnValue(), type->getReturnType(),
                                        original.hasRetAttribute(Attribute::SExt)));
        }
        rewriteVariadicIntrinsic(instruction, buffer, convention.namedBytes);
    }
    original.replaceAllUsesWith(function);
    original.eraseFromParent();
}

} // namespace

Convention conventionOf(const Function &function) {
    return assignPlaces(*function.getFunctionType(), function.getFunctionType()->params(), function.getAttributes(),
                        function.getDataLayout());
}

Convention conventionOf(const CallBase &call) {
    auto types = to_vector(map_range(call.args(), [](const Value *argument) { return argument->getType(); }));
    return assignPlaces(*call.getFunctionType(), types, call.getAttributes(), call.getDataLayout());
}

void applyConvention(Module &module) {
    for (Function &function : make_early_inc_range(module)) {
        if (!function.hasFnAttribute(confinedAttribute))
            continue;
        AllocaInst *buffer = nullptr;
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            auto *call = dyn_cast<CallInst>(&instruction);
            if (call && !call->isInlineAsm() && !isa<IntrinsicInst>(call))
                rewriteCall(*call, buffer);
            else if (isa<InvokeInst, CallBrInst>(instruction))
                refuse(instruction, "-fbailey-private has neither exceptions nor asm goto");
        }
        rewriteFunction(function);
    }
}

} // namespace bailey::confine
