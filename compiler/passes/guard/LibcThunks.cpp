// Functions that stand in for libc's where a call's checks cannot go before it: when the call is through a pointer, or
// when only a format says what the arguments are.
#include "libc/DomainCalls.h"
#include "libc/Table.h"
#include "passes/Support.h"
#include "passes/guard/Accesses.h"
#include "passes/guard/Addresses.h"
#include "passes/guard/Domains.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace bailey::guard {
namespace {

constexpr StringLiteral pendingPrefix = "bailey.thunk.";
constexpr StringLiteral foreignAttribute = "bailey-foreign";

// A pointer that foreign code made holds the original, and must still compare equal.
void acceptEither(ICmpInst &comparison, Function *original, Function *thunk) {
    auto *twin = cast<ICmpInst>(comparison.clone());
    twin->replaceUsesOfWith(thunk, original);
    IRBuilder<> builder(comparison.getNextNode());
    builder.Insert(twin);
    Value *either = comparison.getPredicate() == ICmpInst::ICMP_EQ ? builder.CreateOr(&comparison, twin)
                                                                   : builder.CreateAnd(&comparison, twin);
    comparison.replaceUsesWithIf(either, [&](Use &use) { return use.getUser() != either; });
}

bool isPointerUse(const Use &use) {
    const auto *call = dyn_cast<CallBase>(use.getUser());
    // dladdr is asked which library holds the function.
    return !call || !(call->isCallee(&use) || (asksOfCallee(eventOf(call)) && use.getOperandNo() == 0) ||
                      call->getCalledOperand()->getName().starts_with("dladdr"));
}

void redirectPointers(Function &original, Function &thunk) {
    SmallVector<ICmpInst *> comparisons;
    for (User *user : original.users())
        if (auto *comparison = dyn_cast<ICmpInst>(user); comparison && comparison->isEquality())
            comparisons.push_back(comparison);
    original.replaceUsesWithIf(&thunk, isPointerUse);
    for (ICmpInst *comparison : comparisons)
        acceptEither(*comparison, &original, &thunk);
}

const ArgumentUse *formatIn(const ArgumentUses &uses, const Function &function) {
    const auto *found = find_if(uses, [&](const ArgumentUse &use) {
        return (use.shape == Shape::Print || use.shape == Shape::Scan) &&
               all_of(function.getFunctionType()->params().drop_front(use.argument),
                      [](const Type *type) { return type->isPointerTy(); });
    });
    return found == uses.end() ? nullptr : found;
}

void checkFormat(IRBuilderBase &builder, const Function &callee, const ArgumentUse &use, Value *first, Value *format,
                 Value *list, Constant *site) {
    auto mode = static_cast<unsigned>(modeOf(*builder.GetInsertBlock()->getModule()));
    callRuntime(builder, use.shape == Shape::Print ? "__bailey_guard_print" : "__bailey_guard_scan",
                builder.getVoidTy(), {format, builder.getInt64(use.unit), list, builder.getInt32(mode), site});
    if (isUnboundedPrint(callee.getName()) && mayRunInDomain(*builder.GetInsertBlock()->getParent()))
        callRuntime(builder, "__bailey_guard_printed", builder.getVoidTy(), {first, format, list, site});
}

// Checks a format against the thunk's own va_list, which has what libc will read even if too little was passed.
void checkOwnArguments(IRBuilderBase &builder, Function &thunk, const Function &original, const ArgumentUse &use,
                       Constant *site) {
    AllocaInst *list = builder.CreateAlloca(ArrayType::get(builder.getInt64Ty(), vaListBytes / wordBytes));
    builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::vastart, {list});
    checkFormat(builder, original, use, thunk.getArg(0), thunk.getArg(use.argument), list, site);
    builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::vaend, {list});
}

// A thunk ends with a jump, so that libc sees the real caller and the variable arguments.
Function *thunkFor(Function &original, const ArgumentUses &uses, Descriptions &descriptions) {
    Module &module = *original.getParent();
    LLVMContext &context = module.getContext();
    std::string name = (original.getName() + ".bailey" + symbolSuffix(modeOf(module))).str();
    if (Function *made = module.getFunction(name))
        return made;
    SmallVector<Type *> parameters(original.getFunctionType()->params());
    // Naming the first variable argument lets it be checked. It is in a register whether it was passed or not.
    if (original.isVarArg() && any_of(uses, [&](const ArgumentUse &use) {
            return (use.shape == Shape::Fcntl || use.shape == Shape::Ioctl) && use.argument == original.arg_size();
        }))
        parameters.push_back(PointerType::getUnqual(context));
    Function *thunk = Function::Create(FunctionType::get(original.getReturnType(), parameters, original.isVarArg()),
                                       GlobalValue::LinkOnceODRLinkage, name, module);
    thunk->setVisibility(GlobalValue::HiddenVisibility);
    thunk->setComdat(module.getOrInsertComdat(name));
    thunk->setUWTableKind(UWTableKind::Default);
    AttributeList attributes = original.getAttributes().removeFnAttributes(context);
    thunk->setAttributes(
        attributes.addFnAttributes(context, AttrBuilder(context, thunk->getAttributes().getFnAttrs())));
    markAsShared(*thunk);

    IRBuilder<> builder(BasicBlock::Create(context, "", thunk));
    if (const ArgumentUse *format = formatIn(uses, original); format && original.isVarArg())
        checkOwnArguments(builder, *thunk, original, *format, descriptions.of(siteOf(*thunk)));
    else if (domainRuleOf(original) == DomainRule::Refused || original.getName() == "sigaction")
        thunk->addFnAttr(foreignAttribute);
    SmallVector<Value *> arguments(make_pointer_range(thunk->args()));
    CallInst *call = builder.CreateCall(thunk->getFunctionType(), &original, arguments);
    call->setAttributes(attributes);
    call->setTailCallKind(CallInst::TCK_MustTail);
    call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
    return thunk;
}

bool mayHaveCountConversion(StringRef format) {
    for (size_t percent = format.find('%'); percent != StringRef::npos; percent = format.find('%', percent + 1))
        if (format.drop_front(percent + 1).ltrim("0123456789$#-+ 'I*.hlLqjzZtwf").starts_with("n"))
            return true;
    return false;
}

// A constant format is taken to match the arguments.
bool needsFormatRead(const CallBase &call, const ArgumentUse &use, const Value *format, Mode mode) {
    // A domain needs the exact length of each write, which only the format gives.
    bool forDomains = mayRunInDomain(*call.getFunction());
    if (forDomains && isUnboundedPrint(call.getCalledOperand()->getName()))
        return true;
    if (const auto *choice = dyn_cast<SelectInst>(format))
        return needsFormatRead(call, use, choice->getTrueValue(), mode) ||
               needsFormatRead(call, use, choice->getFalseValue(), mode);
    const auto *variable = dyn_cast<GlobalVariable>(getUnderlyingObject(format));
    if (!variable || !variable->isConstant())
        return true;
    StringRef text;
    if (use.shape == Shape::Print && mode == Mode::Stores && use.unit == 1 && getConstantStringInfo(format, text) &&
        !mayHaveCountConversion(text))
        return false;
    if (use.shape == Shape::Scan && call.getFunctionType()->isVarArg() && !forDomains)
        return false;
    return !call.getFunctionType()->isVarArg() ||
           any_of(drop_begin(call.args(), use.argument + 1), [&](Value *argument) {
               return argument->getType()->isPointerTy() &&
                      !(forDomains ? isNearLocal : isNearKnownObject)(argument, 1, call.getDataLayout());
           });
}

} // namespace

// Until the last pass the thunk is only declared, so that calls to it are optimised as calls to foreign code.
void redirectLibcAddresses(Module &module) {
    Mode mode = modeOf(module);
    if (mode == Mode::None)
        return;
    for (Function *function : to_vector(make_pointer_range(module))) {
        // A test of a weak function's address must still find null.
        if (function->hasExternalWeakLinkage() || none_of(function->uses(), isPointerUse))
            continue;
        // A domain may call through a pointer only to guarded code.
        bool isForDomains = function->isDeclarationForLinker() && isLibcName(function->getName()) &&
                            domainRuleOf(*function) != DomainRule::Refused;
        if (!isForDomains && none_of(libcUses(*function), [mode](const ArgumentUse &use) {
                return checks(mode, use.direction) && use.shape != Shape::Pointers && use.shape != Shape::Words;
            }))
            continue;
        Function *declaration = Function::Create(function->getFunctionType(), GlobalValue::ExternalLinkage,
                                                 pendingPrefix + function->getName(), module);
        declaration->setAttributes(function->getAttributes());
        redirectPointers(*function, *declaration);
    }
}

void defineLibcThunks(Module &module, Descriptions &descriptions) {
    for (Function *declaration : to_vector(make_pointer_range(module))) {
        StringRef name = declaration->getName();
        if (!name.consume_front(pendingPrefix))
            continue;
        auto *original = cast<Function>(
            module.getOrInsertFunction(name, declaration->getFunctionType(), declaration->getAttributes()).getCallee());
        declaration->replaceUsesWithIf(original, isCalled);
        if (!declaration->use_empty())
            declaration->replaceAllUsesWith(thunkFor(*original, libcUses(*original), descriptions));
        declaration->eraseFromParent();
    }
}

bool passesForForeign(const Function &function) {
    return function.hasFnAttribute(foreignAttribute);
}

void routeFormattedCalls(Module &module, Descriptions &descriptions) {
    for (Function *function : to_vector(make_pointer_range(module))) {
        ArgumentUses uses = libcUses(*function);
        const ArgumentUse *format = formatIn(uses, *function);
        if (!format)
            continue;
        for (CallBase *call : callsTo(function)) {
            if (call->arg_size() < function->arg_size() ||
                !needsFormatRead(*call, *format, call->getArgOperand(format->argument), modeOf(module)))
                continue;
            IRBuilder<> builder(call);
            if (!function->isVarArg())
                checkFormat(builder, *function, *format, call->getArgOperand(0), call->getArgOperand(format->argument),
                            call->getArgOperand(format->argument + 1), siteFor(*call, descriptions));
            else if (!call->isMustTailCall())
                call->setCalledOperand(thunkFor(*function, uses, descriptions));
        }
    }
}

} // namespace bailey::guard
