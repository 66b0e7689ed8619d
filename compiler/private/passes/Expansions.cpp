// Rewrites whatever the back end would turn into an access, a call or a jump that the verifier cannot follow.
#include "private/passes/Steps.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/UniqueVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

using namespace llvm;

namespace bailey::confine {
namespace {

constexpr uint64_t largestInlineCopy = 128;
constexpr unsigned fewestTableCases = 4;
constexpr uint64_t entriesPerCase = 8;

bool isPrivatePlace(const Value *pointer) {
    const auto *local = dyn_cast<AllocaInst>(pointer);
    return pointer->getType()->getPointerAddressSpace() == privateSpace || (local && local->hasMetadata(secretMark));
}

void replace(Instruction &instruction, Value *value) {
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
}

CallInst *callLibc(IRBuilderBase &builder, const Twine &name, bool isPrivate, Type *result, ArrayRef<Value *> values) {
    SmallVector<Value *> arguments;
    SmallVector<Type *> types;
    for (Value *value : values) {
        arguments.push_back(value->getType()->isPointerTy() ? builder.CreateAddrSpaceCast(value, builder.getPtrTy())
                                                            : value);
        types.push_back(arguments.back()->getType());
    }
    std::string symbol = ((isPrivate ? labels::privateLibcPrefix : labels::publicLibcPrefix) + name).str();
    Module &module = *builder.GetInsertBlock()->getModule();
    return builder.CreateCall(module.getOrInsertFunction(symbol, FunctionType::get(result, types, false)), arguments);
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
    Value *input = builder.CreateZExt(count.getArgOperand(0), builder.getInt64Ty());
    unsigned bits = count.getType()->getIntegerBitWidth();
    bool isLeading = count.getIntrinsicID() == Intrinsic::ctlz;
    Value *found =
        emitAssembly(builder, input->getType(), isLeading ? "bsrq $0, $0" : "bsfq $0, $0", "=r,0,~{flags}", input);
    if (isLeading)
        found = builder.CreateSub(builder.getInt64(bits - 1), found);
    if (cast<Constant>(count.getArgOperand(1))->isNullValue())
        found = builder.CreateSelect(builder.CreateIsNull(input), builder.getInt64(bits), found);
    return builder.CreateTrunc(found, count.getType());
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
        if (instruction.getType()->isIntegerTy() && instruction.getType()->getIntegerBitWidth() <= 64)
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

// The value that came from one block now comes by this many edges from another.
void reroute(PHINode &phi, BasicBlock &before, BasicBlock &after, size_t edges) {
    Value *value = phi.getIncomingValueForBlock(&before);
    phi.removeIncomingValueIf([&](unsigned index) { return phi.getIncomingBlock(index) == &before; }, false);
    while (edges--)
        phi.addIncoming(value, &after);
}

// What a computed goto's switch tests, and the label for each value from 0.
struct Dispatch {
    Value *number;
    SmallVector<BasicBlock *> targets;
};

// An interpreter jumps to an entry of a constant table. A switch on the index saves it a load.
std::optional<Dispatch> dispatchByIndex(Value *address) {
    auto *load = dyn_cast<LoadInst>(address);
    auto *entry = load ? dyn_cast<GetElementPtrInst>(load->getPointerOperand()) : nullptr;
    auto *table = entry ? dyn_cast<GlobalVariable>(entry->getPointerOperand()) : nullptr;
    if (!table || !table->isConstant() || !table->hasDefinitiveInitializer() ||
        !isa<ConstantArray>(table->getInitializer()) || !table->getValueType()->getArrayElementType()->isPointerTy() ||
        !entry->getResultElementType()->isPointerTy() || !all_of(drop_end(entry->indices()), [](Value *index) {
            return PatternMatch::match(index, PatternMatch::m_Zero());
        }))
        return std::nullopt;
    Dispatch dispatch{entry->getOperand(entry->getNumIndices()), {}};
    for (Value *element : table->getInitializer()->operands())
        dispatch.targets.push_back(isa<BlockAddress>(element) ? cast<BlockAddress>(element)->getBasicBlock() : nullptr);
    return dispatch;
}

void replaceWithSwitch(IndirectBrInst &jump, const Dispatch &dispatch) {
    BasicBlock *from = jump.getParent();
    BasicBlock *nowhere = BasicBlock::Create(jump.getContext(), "", jump.getFunction());
    IRBuilder<>(nowhere).CreateUnreachable();
    IRBuilder<> builder(&jump);
    SwitchInst *choice = builder.CreateSwitch(dispatch.number->getType()->isPointerTy()
                                                  ? builder.CreatePtrToInt(dispatch.number, builder.getInt64Ty())
                                                  : builder.CreateSExt(dispatch.number, builder.getInt64Ty()),
                                              nowhere);
    SetVector<BasicBlock *> possible(succ_begin(&jump), succ_end(&jump));
    jump.eraseFromParent();
    for (auto [number, target] : enumerate(dispatch.targets))
        if (possible.contains(target))
            choice->addCase(ConstantInt::get(Type::getInt64Ty(from->getContext()), number), target);
    for (BasicBlock *target : possible)
        for (PHINode &phi : target->phis())
            reroute(phi, *from, *from, count(dispatch.targets, target));
}

// A label's address becomes its number, from 1, and a computed goto becomes a switch.
void numberLabels(Function &function) {
    SmallVector<BasicBlock *> labelled{nullptr};
    append_range(labelled, make_pointer_range(
                               make_filter_range(function, [](BasicBlock &block) { return block.hasAddressTaken(); })));
    for (BasicBlock &block : make_early_inc_range(function))
        if (auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator()))
            replaceWithSwitch(*jump,
                              dispatchByIndex(jump->getAddress()).value_or(Dispatch{jump->getAddress(), labelled}));
    for (auto [index, block] : enumerate(drop_begin(labelled))) {
        BlockAddress *address = BlockAddress::get(block);
        address->replaceAllUsesWith(ConstantExpr::getIntToPtr(
            ConstantInt::get(Type::getInt64Ty(function.getContext()), index + 1), address->getType()));
        address->destroyConstant();
    }
}

// Gives the edges from a switch to one target a block of their own. The back end cannot split an indirect jump's
// edges, so it would put the copies for every target's phis before the jump.
BasicBlock *landingFor(BasicBlock &from, BasicBlock &target) {
    if (target.getUniquePredecessor() == &from && target.phis().empty())
        return &target;
    BasicBlock *landing = BasicBlock::Create(from.getContext(), "", from.getParent(), &target);
    IRBuilder<>(landing).CreateBr(&target);
    for (PHINode &phi : target.phis())
        reroute(phi, from, *landing, 1);
    from.getTerminator()->replaceSuccessorWith(&target, landing);
    return landing;
}

// LLVM would make a variable of these offsets writable, so assembly makes the table. That goes in the entry block,
// which the back end never duplicates. Returns the table's label.
std::string emitOffsets(Function &function, ArrayRef<BasicBlock *> entries) {
    static unsigned tables = 0;
    std::string name = "bailey.jumps." + std::to_string(tables++);
    std::string label = ".L" + name;
    std::string text = ".pushsection .rodata." + name + ",\"a\",@progbits\n.balign 4\n" + label + ":\n";
    UniqueVector<Value *> targets;
    for (BasicBlock *entry : entries)
        text += ".long ${" + std::to_string(targets.insert(BlockAddress::get(entry)) - 1) + ":l}-" + label + "\n";
    IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    emitAssembly(builder, builder.getVoidTy(), text + ".popsection",
                 join(SmallVector<StringRef>(targets.size(), "i"), ","), to_vector(targets), /*hasEffects=*/true);
    return label;
}

void emitJumpTable(SwitchInst &choice) {
    if (choice.getNumCases() < fewestTableCases || choice.getCondition()->getType()->getIntegerBitWidth() > 64)
        return;
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    SetVector<BasicBlock *> targets;
    for (auto option : choice.cases()) {
        low = std::min(low, option.getCaseValue()->getSExtValue());
        high = std::max(high, option.getCaseValue()->getSExtValue());
        targets.insert(option.getCaseSuccessor());
    }
    if (low > 0 && low < 8)
        low = 0;
    uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
    bool suitsBitTests = targets.size() <= 3 && span < 64;
    if (span >= choice.getNumCases() * entriesPerCase || suitsBitTests)
        return;

    BasicBlock &block = *choice.getParent();
    Function &function = *block.getParent();
    bool isExhaustive = isa<UnreachableInst>(choice.getDefaultDest()->front());
    targets.insert(choice.getDefaultDest());
    for (BasicBlock *target : targets)
        landingFor(block, *target);
    std::vector<BasicBlock *> entries(NextPowerOf2(span), choice.getDefaultDest());
    for (auto option : choice.cases())
        entries[option.getCaseValue()->getSExtValue() - low] = option.getCaseSuccessor();

    IRBuilder<> builder(&choice);
    Type *type = choice.getCondition()->getType();
    Value *index = builder.CreateZExt(builder.CreateSub(choice.getCondition(), ConstantInt::getSigned(type, low)),
                                      builder.getInt64Ty());
    if (!isExhaustive) {
        BasicBlock *inRange = BasicBlock::Create(block.getContext(), "", &function, block.getNextNode());
        builder.CreateCondBr(builder.CreateICmpULE(index, builder.getInt64(span)), inRange, choice.getDefaultDest());
        builder.SetInsertPoint(inRange);
    }
    Value *found = emitAssembly(builder, StructType::get(builder.getPtrTy(), builder.getPtrTy()),
                                "andl $$" + Twine(entries.size() - 1) + ", ${0:k}\nleaq " +
                                    emitOffsets(function, entries) + "(%rip), $1\nmovslq ($1,$0,4), $0\naddq $1, $0",
                                "=r,=&r,0,~{flags}", builder.CreateIntToPtr(index, builder.getPtrTy()));
    IndirectBrInst *jump = builder.CreateIndirectBr(builder.CreateExtractValue(found, 0));
    for (BasicBlock *target : SetVector<BasicBlock *>(entries.begin(), entries.end()))
        jump->addDestination(target);
    choice.eraseFromParent();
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

void expandForBackEnd(Function &function) {
    numberLabels(function);
    DenseSet<const Value *> secrets = findSecrets(function, isPrivatePlace);
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
        if (auto *bulk = dyn_cast<MemIntrinsic>(instruction)) {
            expandBulk(*bulk, secrets);
        } else if (instruction->isIntDivRem() && instruction->getType()->getScalarSizeInBits() > 64) {
            if (instruction->getOpcode() == Instruction::UDiv || instruction->getOpcode() == Instruction::SDiv)
                expandDivision(cast<BinaryOperator>(instruction));
            else
                expandRemainder(cast<BinaryOperator>(instruction));
        } else if (Value *replacement = replacementFor(*instruction, secrets)) {
            if (secrets.erase(instruction))
                secrets.insert(replacement);
            replace(*instruction, replacement);
        }
    }
}

void emitJumpTables(Function &function) {
    EliminateUnreachableBlocks(function);
    for (BasicBlock *block : to_vector(make_pointer_range(function)))
        if (auto *choice = dyn_cast<SwitchInst>(block->getTerminator()))
            emitJumpTable(*choice);
    // Otherwise control would run on into whatever follows.
    for (BasicBlock &block : function)
        if (isa<UnreachableInst>(block.getTerminator()))
            IRBuilder<>(block.getTerminator())
                .CreateIntrinsic(Intrinsic::trap, ArrayRef<Type *>(), ArrayRef<Value *>());
}

// An undefined value is whatever a register last held.
void zeroUndefinedValues(Function &function) {
    for (Instruction &instruction : instructions(function))
        for (Use &operand : instruction.operands())
            if (auto *constant = dyn_cast<Constant>(operand))
                operand = withoutUndefined(constant);
}

} // namespace bailey::confine
