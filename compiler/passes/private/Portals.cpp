// Describes each trusted function's prototype for the runtime, and sends every use of the function through its portal.
#include "passes/private/Steps.h"

#include <llvm/Support/DJB.h>

#include <abi/private.h>

using namespace llvm;

namespace bailey::confine {
namespace {

using Target = labels::Passed::Target;

uint32_t handleTypeOf(const labels::Passed &passed) {
    if (passed.target != Target::Incomplete)
        return 0;
    return passed.targetName == "_IO_FILE" ? BAILEY_PORTAL_STREAM : djbHash(passed.targetName) | 2;
}

// Trusted code calls back by the System V convention, which is ours only for what fits in registers.
std::optional<uint32_t> forbiddenBitsOf(const labels::Signature &callback) {
    uint32_t allowed = BAILEY_HIDES_ALL;
    unsigned integers = 0;
    unsigned floats = 0;
    for (const labels::Passed &parameter : callback.parameters) {
        if (parameter.bytes > 8 || (parameter.isFloat ? floats == 8 : integers == 6))
            return std::nullopt;
        uint32_t bit = parameter.isFloat ? BAILEY_TAKES_FLOATS(1) << floats++ : BAILEY_TAKES_INTEGERS(1) << integers++;
        allowed |= parameter.isPrivate ? 0 : bit;
    }
    if (callback.result.bytes > 8)
        return std::nullopt;
    if (callback.result.bytes && !callback.result.isPrivate)
        allowed &= ~(callback.result.isFloat ? BAILEY_HIDES_XMM0 : BAILEY_HIDES_RAX);
    return ~allowed;
}

class PortalBuilder {
public:
    PortalBuilder(Function &function, const labels::Declared &declared)
        : function(function), declared(declared), convention(conventionOf(function)), builder(function.getContext()) {}

    void build(UnitTables &tables) {
        Module &module = *function.getParent();
        StringRef name = symbolOf(function);
        describeArguments();
        std::vector<Constant *> fields{nullptr,
                                       emitText(module, name),
                                       emitText(module, declared.prototype),
                                       builder.getInt32(convention.word),
                                       builder.getInt32(convention.bufferBytes),
                                       builder.getInt32(arguments.size()),
                                       builder.getInt32(handleTypeOf(declared.signature.result)),
                                       resultBytes(),
                                       builder.getInt32(0)};
        for (const bailey_portal_argument &argument : arguments)
            fields.push_back(ConstantStruct::getAnon(
                {builder.getInt8(argument.place), builder.getInt8(argument.check), builder.getInt8(argument.is_private),
                 builder.getInt8(argument.count), builder.getInt32(argument.offset), builder.getInt32(argument.bytes),
                 builder.getInt32(argument.detail)}));
        fields[0] = Constant::getNullValue(builder.getPtrTy());
        GlobalVariable *table = emitTable(module, ConstantStruct::getAnon(fields));
        Function *portal = emitStub(module, name + ".portal",
                                    "leaq ${0:c}(%rip), %r11\njmpq *__bailey_private_portal@GOTPCREL(%rip)", table);
        portal->addFnAttr(wordAttribute, std::to_string(convention.word));
        portal->addFnAttr(labelsAttribute, declared.labels);
        // One file's portal is the function's address for all, and the loader compares each file's labels with it.
        GlobalAlias *address = GlobalAlias::create(GlobalValue::WeakAnyLinkage, name + ".trusted", portal);
        address->setVisibility(GlobalValue::HiddenVisibility);
        function.replaceUsesWithIf(portal, isCalled);
        function.replaceAllUsesWith(address);
        fields[0] = &function;
        table->setInitializer(ConstantStruct::getAnon(fields));
        function.addFnAttr(trustedAttribute);
        tables.imports.push_back({address, name.str(), declared.labels});
        tables.imports.push_back({&function, name.str(), declared.labels});
    }

private:
    void refuse(const Twine &problem) const {
        function.getContext().emitError("bailey: cannot make a portal for '" + function.getName() + "': " + problem);
    }

    void describeArguments() {
        for (auto [index, argument] : enumerate(convention.arguments)) {
            if (function.getArg(index)->getType()->getPrimitiveSizeInBits() >= 128)
                refuse("it takes a vector or a 128-bit number; use a pointer");
            if (argument.alignment > 16)
                refuse("an argument is aligned to more than 16 bytes");
            arguments.push_back({static_cast<uint8_t>(argument.place), BAILEY_PORTAL_VALUE, argument.isPrivate,
                                 BAILEY_PORTAL_NO_COUNT, static_cast<uint32_t>(argument.offset),
                                 static_cast<uint32_t>(argument.bytes), 0});
            // The callee may rely on a narrow argument's having been widened to an int.
            if (argument.place < BAILEY_PORTAL_FIRST_FLOAT)
                arguments.back().bytes = std::max<uint32_t>(arguments.back().bytes, sizeof(int));
        }
        if (convention.bufferBytes > BAILEY_PORTAL_LARGEST_BUFFER || arguments.size() >= BAILEY_PORTAL_NO_COUNT)
            refuse("its arguments take more than " + Twine(BAILEY_PORTAL_LARGEST_BUFFER) + " bytes; pass a pointer");
        if (function.hasParamAttribute(0, Attribute::StructRet)) {
            arguments[0].check =
                declared.signature.result.isPrivate ? BAILEY_PORTAL_PRIVATE_POINTER : BAILEY_PORTAL_PUBLIC_POINTER;
            arguments[0].detail = declared.signature.result.bytes;
        }
        auto ranges = argumentsOf(declared.signature, *function.getFunctionType(), function.getAttributes());
        for (auto [parameter, range] : zip(declared.signature.parameters, ranges)) {
            if (parameter.target == Target::None || range.count != 1)
                continue;
            describePointer(parameter, arguments[range.first]);
            if (parameter.count >= 0)
                arguments[range.first].count = ranges[parameter.count].first;
        }
    }

    void describePointer(const labels::Passed &parameter, bailey_portal_argument &argument) const {
        argument.detail = parameter.targetBytes;
        // Another thread could replace it before the portal had seen it.
        if (parameter.receivesHandle)
            refuse(
                "a handle cannot come back through a parameter; wrap it in a trusted function that returns the handle");
        switch (parameter.target) {
        case Target::Private:
            argument.check = parameter.isTargetConst ? BAILEY_PORTAL_READ_POINTER : BAILEY_PORTAL_PRIVATE_POINTER;
            break;
        case Target::Incomplete:
            argument.check = BAILEY_PORTAL_HANDLE;
            argument.detail = handleTypeOf(parameter);
            break;
        case Target::Function:
            argument.check = BAILEY_PORTAL_CALLBACK;
            if (std::optional<uint32_t> forbidden = forbiddenBitsOf(*parameter.callback))
                argument.detail = *forbidden;
            else
                refuse("each argument and the result of a callback must fit in one register");
            break;
        default:
            argument.check = BAILEY_PORTAL_PUBLIC_POINTER;
        }
    }

    Constant *resultBytes() const {
        std::array<uint8_t, 4> bytes{};
        unsigned integers = 0;
        unsigned floats = 2;
        for (Type *part : convention.results) {
            uint64_t size = function.getDataLayout().getTypeStoreSize(part);
            if (size > 8)
                refuse("it returns a long double or a vector; use a pointer");
            else
                bytes.at(part->isIntOrPtrTy() ? integers++ : floats++) = size;
        }
        return ConstantDataArray::get(function.getContext(), bytes);
    }

    Function &function;
    const labels::Declared &declared;
    Convention convention;
    IRBuilder<> builder;
    std::vector<bailey_portal_argument> arguments;
};

} // namespace

std::vector<std::string> emitPortals(Module &module, UnitTables &tables) {
    std::vector<std::string> prototypes;
    for (Function *function : to_vector(make_pointer_range(module))) {
        auto found = labels::unit.declared.find(function->getName());
        if (found == labels::unit.declared.end() || !found->second.isTrusted || function->use_empty())
            continue;
        PortalBuilder(*function, found->second).build(tables);
        prototypes.push_back(found->second.prototype);
    }
    return prototypes;
}

} // namespace bailey::confine
