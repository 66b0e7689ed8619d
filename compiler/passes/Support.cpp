#include "passes/Support.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace bailey {
namespace {

std::string withoutTemplateArguments(StringRef name, StringRef replacement) {
    std::string result;
    unsigned depth = 0;
    for (size_t index = 0; index < name.size(); index++) {
        if (depth == 0 && StringRef(result).ends_with("operator"))
            return result + name.substr(index).str();
        if (name[index] == '<' && depth++ == 0)
            result += replacement;
        else if (name[index] == '>' && depth > 0)
            depth--;
        else if (depth == 0)
            result += name[index];
    }
    return result;
}

bool isCodePointer(const Constant &constant) {
    const Value *target = &constant;
    if (const auto *number = dyn_cast<ConstantExpr>(target);
        number && number->getOpcode() == Instruction::PtrToInt && number->getType()->isIntegerTy(64))
        target = number->getOperand(0);
    if (!target->getType()->isPointerTy())
        return false;
    if (const auto *global = dyn_cast<GlobalValue>(target))
        return global->getValueType()->isFunctionTy();
    const auto *offset = dyn_cast<GEPOperator>(target);
    const auto *table = offset ? dyn_cast<GlobalValue>(offset->getPointerOperand()) : nullptr;
    return table && isVtable(*table);
}

void collectCodePointers(const Constant &constant, uint64_t offset, const DataLayout &layout,
                         SmallVectorImpl<uint64_t> &found) {
    if (isCodePointer(constant)) {
        found.push_back(offset);
        return;
    }
    if (!isa<ConstantAggregate>(constant))
        return;
    auto *structure = dyn_cast<StructType>(constant.getType());
    // A pointer to a member function, which for a virtual one holds only numbers.
    Type *word = Type::getInt64Ty(constant.getContext());
    if (structure && structure == StructType::get(word, word)) {
        found.append({offset, offset + wordBytes});
        return;
    }
    for (unsigned index = 0; index < constant.getNumOperands(); index++) {
        const auto *element = cast<Constant>(constant.getOperand(index));
        uint64_t inside = structure ? layout.getStructLayout(structure)->getElementOffset(index).getFixedValue()
                                    : index * layout.getTypeAllocSize(element->getType()).getFixedValue();
        collectCodePointers(*element, offset + inside, layout, found);
    }
}

} // namespace

std::optional<Marker> markerOf(const Value *value) {
    const auto *call = dyn_cast<CallInst>(value);
    StringRef text;
    if (!call || !isa<Function>(call->getCalledOperand()) ||
        !call->getCalledOperand()->getName().contains(markerFunctionPrefix) ||
        !getConstantStringInfo(call->getArgOperand(1), text))
        return std::nullopt;
    return Marker::decode(text);
}

void removeMarker(CallBase &marker) {
    replaceAndErase(marker, marker.getArgOperand(0));
}

void replaceAndErase(Instruction &instruction, Value *value) {
    if (value)
        instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
}

bool isCallTo(const Value *value, StringRef name) {
    const auto *call = dyn_cast<CallBase>(value);
    return call && call->getCalledOperand()->getName() == name;
}

bool isCalled(const Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    return call && call->isCallee(&use);
}

SmallVector<CallBase *> callsTo(Function *function) {
    SmallVector<CallBase *> calls;
    if (function)
        for (Use &use : function->uses())
            if (isCalled(use))
                calls.push_back(cast<CallBase>(use.getUser()));
    return calls;
}

SmallVector<StoreInst *, 2> storesOf(Value *value) {
    SmallVector<StoreInst *, 2> stores;
    for (Use &use : value->uses())
        if (auto *store = dyn_cast<StoreInst>(use.getUser());
            store && use.getOperandNo() == 0 && store->getPointerAddressSpace() == 0)
            stores.push_back(store);
    return stores;
}

bool mayUseVectorRegisters(const Function &function) {
    return !function.hasOptNone() && function.getFnAttribute("target-features").getValueAsString().contains("+sse2") &&
           !function.getFnAttribute("use-soft-float").getValueAsBool();
}

bool hasExactReturns(const Function &function) {
    return function.getFnAttribute(returnsAttribute).getValueAsString() == "exact";
}

std::string readableName(const Function &function, StringRef inPlaceOfArguments) {
    std::string symbol = symbolOf(function).str();
    if (!StringRef(symbol).starts_with("_Z"))
        return symbol;
    symbol = StringRef(symbol).split('.').first.str();
    ItaniumPartialDemangler demangler;
    if (demangler.partialDemangle(symbol.c_str()))
        return symbol;
    std::unique_ptr<char, decltype(&std::free)> name(demangler.isFunction()
                                                         ? demangler.getFunctionName(nullptr, nullptr)
                                                         : demangler.finishDemangle(nullptr, nullptr),
                                                     std::free);
    return name ? withoutTemplateArguments(name.get(), inPlaceOfArguments) : symbol;
}

Site siteOf(const Function &function) {
    const DISubprogram *source = function.getSubprogram();
    if (!source)
        return {readableName(function), function.getParent()->getSourceFileName(), 0, {}};
    return {readableName(function), source->getFilename().str(), source->getLine(), {}};
}

Site siteOf(const Instruction &instruction) {
    Site site = siteOf(*instruction.getFunction());
    if (const DILocation *location = instruction.getDebugLoc(); location && !location->getInlinedAt()) {
        site.file = location->getFilename();
        site.line = location->getLine();
    }
    return site;
}

SmallVector<Instruction *> exitsOf(Function &function) {
    SmallVector<Instruction *> exits;
    for (BasicBlock &block : function) {
        if (CallInst *call = block.getTerminatingMustTailCall())
            exits.push_back(call);
        else if (isa<ReturnInst>(block.getTerminator()))
            exits.push_back(block.getTerminator());
    }
    return exits;
}

SmallVector<Instruction *> endsOfLife(Value *object, Function &function) {
    SmallVector<Instruction *> ends;
    for (User *user : object->users())
        if (auto *end = dyn_cast<IntrinsicInst>(user); end && end->getIntrinsicID() == Intrinsic::lifetime_end)
            ends.push_back(end);
    // A coroutine also returns when it is suspended, and its locals live on.
    return ends.empty() && !function.isPresplitCoroutine() ? exitsOf(function) : ends;
}

Instruction *afterAllocas(Function &function) {
    BasicBlock &entry = function.getEntryBlock();
    Instruction *first = nullptr;
    for (Instruction &instruction : make_early_inc_range(entry)) {
        auto *local = dyn_cast<AllocaInst>(&instruction);
        if (!local || !local->isStaticAlloca())
            first = first ? first : &instruction;
        else if (first)
            local->moveBefore(entry, first->getIterator());
    }
    return first;
}

void keepOwnFrame(Function &function) {
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
}

Instruction *afterCall(CallBase &call) {
    auto *invoke = dyn_cast<InvokeInst>(&call);
    if (!invoke)
        return call.getNextNode();
    BasicBlock *next = invoke->getNormalDest();
    if (!next->getSinglePredecessor())
        next = SplitEdge(invoke->getParent(), next);
    return &*next->getFirstInsertionPt();
}

Instruction *ifRarely(Value *condition, Instruction *before) {
    return SplitBlockAndInsertIfThen(condition, before->getIterator(), false,
                                     MDBuilder(before->getContext()).createUnlikelyBranchWeights());
}

AllocaInst *newLocal(Function &function, uint64_t bytes, Align alignment) {
    IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
    AllocaInst *local = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
    local->setAlignment(alignment);
    return local;
}

GlobalVariable *newConstant(Module &module, Constant *contents, const Twine &name, Align alignment) {
    auto *variable = new GlobalVariable(module, contents->getType(), true, GlobalValue::PrivateLinkage, contents, name);
    variable->setAlignment(alignment);
    return variable;
}

FunctionType *typeFor(Type *result, ArrayRef<Value *> arguments) {
    return FunctionType::get(result, to_vector(map_range(arguments, std::mem_fn(&Value::getType))), false);
}

CallInst *emitAssembly(IRBuilderBase &builder, Type *result, const Twine &text, const Twine &constraints,
                       ArrayRef<Value *> inputs, bool hasEffects) {
    auto *assembly = InlineAsm::get(typeFor(result, inputs), text.str(), constraints.str(), hasEffects);
    CallInst *call = builder.CreateCall(assembly, inputs);
    call->setDoesNotThrow();
    if (!hasEffects) {
        call->setDoesNotAccessMemory();
        call->addFnAttr(Attribute::WillReturn);
    }
    return call;
}

Value *offsetBy(IRBuilderBase &builder, Value *pointer, uint64_t offset) {
    return offset ? builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, offset) : pointer;
}

Constant *distanceBetween(Constant *from, Constant *to) {
    Type *word = Type::getInt64Ty(from->getContext());
    Constant *distance =
        ConstantExpr::getSub(ConstantExpr::getPtrToInt(to, word), ConstantExpr::getPtrToInt(from, word));
    return ConstantExpr::getTrunc(distance, Type::getInt32Ty(from->getContext()));
}

SmallVector<StringRef> takeList(Module &module, StringRef name) {
    NamedMDNode *list = module.getOrInsertNamedMetadata(name);
    SetVector<StringRef> strings;
    for (const MDNode *entry : list->operands())
        strings.insert(cast<MDString>(entry->getOperand(0))->getString());
    list->eraseFromParent();
    return to_vector(strings);
}

bool isVtable(const GlobalValue &global) {
    return global.getName().starts_with("_ZTV") || global.getName().starts_with("_ZTC");
}

SmallVector<uint64_t> codePointersIn(const Constant &constant, const DataLayout &layout) {
    SmallVector<uint64_t> found;
    collectCodePointers(constant, 0, layout, found);
    return found;
}

} // namespace bailey
