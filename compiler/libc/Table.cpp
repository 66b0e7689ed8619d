// The table of what libc's functions access. Guard checks these accesses before each call, and Effects.cpp takes the
// buffers and sizes of copies from the same rows. Numbers in a row are positions of arguments, from 0.
#include "libc/Table.h"

#include "abi/system_calls.h"

#include <llvm/ADT/StringExtras.h>

#include <aio.h>
#include <poll.h>
#include <ucontext.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr Direction in = Direction::Read;
constexpr Direction out = Direction::Write;
constexpr uint8_t none = ArgumentUse::none;
constexpr uint8_t wide = sizeof(wchar_t);
// Stands for the parameter before the variable arguments or the va_list, wherever a variant has it.
constexpr uint8_t formatParameter = none - 1;

constexpr ArgumentUse untouched(uint8_t argument) {
    return {argument, in, Shape::Untouched};
}
constexpr ArgumentUse start(Direction direction, uint8_t argument) {
    return {argument, direction};
}
constexpr ArgumentUse upTo(Direction direction, uint8_t argument, uint8_t count) {
    return {argument, direction, Shape::UpTo, count};
}
constexpr ArgumentUse bytes(Direction direction, uint8_t argument, uint8_t count, uint8_t unit = 1) {
    return {argument, direction, Shape::Elements, count, none, unit};
}
constexpr ArgumentUse array(Direction direction, uint8_t argument, uint8_t count, uint8_t size) {
    return {argument, direction, Shape::Elements, count, size};
}
constexpr ArgumentUse pointee(Direction direction, uint8_t argument, uint8_t count = none, uint8_t offset = 0,
                              uint8_t countOffset = 0) {
    return {argument, direction, Shape::Pointee, count, none, 1, offset, countOffset};
}
constexpr ArgumentUse stackIn(uint8_t argument, uint8_t offset) {
    return pointee(out, argument, argument, offset + offsetof(stack_t, ss_sp), offset + offsetof(stack_t, ss_size));
}
constexpr ArgumentUse requestBuffer(Direction direction) {
    return pointee(direction, 0, 0, offsetof(aiocb, aio_buf), offsetof(aiocb, aio_nbytes));
}
constexpr ArgumentUse shaped(Shape shape, Direction direction, uint8_t argument, uint8_t count = none) {
    return {argument, direction, shape, count};
}
constexpr ArgumentUse format(Shape shape, uint8_t unit = 1) {
    return {formatParameter, out, shape, none, none, unit};
}

ArgumentUse withSignedCount(ArgumentUse use) {
    use.isSigned = true;
    return use;
}

ArgumentUses usesOf(const call_buffer &buffer) {
    Direction direction = buffer.is_written ? out : in;
    uint8_t argument = buffer.argument, count = argument + 1;
    switch (buffer.shape) {
    case SHAPE_NONE:
        break;
    case SHAPE_START:
    case SHAPE_TYPED_BYTES:
        return {start(direction, argument)};
    case SHAPE_BYTES:
        return {bytes(direction, argument, count)};
    case SHAPE_VECTORS:
        return {start(in, argument), shaped(Shape::Vectors, direction, argument, count)};
    case SHAPE_REMOTE_VECTORS:
        return {start(in, argument)};
    case SHAPE_MESSAGE:
        return {start(direction, argument), shaped(Shape::Messages, direction, argument)};
    case SHAPE_MESSAGES:
        return {upTo(out, argument, count), shaped(Shape::Messages, direction, argument, count)};
    case SHAPE_STRINGS:
        return {start(in, argument), shaped(Shape::Strings, in, argument)};
    }
    return {};
}

// A function's prototype already says what happens at the start of a pointer, so its row leaves those buffers out.
ArgumentUses ofCall(long number, bool withStarts = false) {
    ArgumentUses uses;
    for (const call_buffer *buffer = buffers_of(number); buffer->shape; buffer++)
        if (withStarts || buffer->shape != SHAPE_START)
            uses.append(usesOf(*buffer));
    return uses;
}

struct Row {
    StringLiteral names;
    ArgumentUses uses;
};

// A row also serves the variants of its names. It replaces the prototype's rule for the arguments that it names. A
// count is exact only where a correct program's buffer must be that long.
std::vector<Row> rows() {
    return {
        // Memory and strings.
        {"memcpy memmove mempcpy", {bytes(out, 0, 2), bytes(in, 1, 2)}},
        {"wmemcpy wmemmove wmempcpy", {bytes(out, 0, 2, wide), bytes(in, 1, 2, wide)}},
        {"bcopy", {bytes(in, 0, 2), bytes(out, 1, 2)}},
        {"swab", {withSignedCount(bytes(in, 0, 2)), withSignedCount(bytes(out, 1, 2))}},
        {"memset", {bytes(out, 0, 2)}},
        {"wmemset", {bytes(out, 0, 2, wide)}},
        {"bzero explicit_bzero memfrob getrandom getentropy arc4random_buf", {bytes(out, 0, 1)}},
        {"memcmp bcmp __memcmpeq", {bytes(in, 0, 2), bytes(in, 1, 2)}},
        {"wmemcmp", {bytes(in, 0, 2, wide), bytes(in, 1, 2, wide)}},
        {"memrchr", {bytes(in, 0, 2)}},
        {"memmem", {bytes(in, 0, 1), bytes(in, 2, 3)}},
        {"memchr wmemchr", {upTo(in, 0, 2)}},
        {"memccpy", {upTo(out, 0, 3), upTo(in, 1, 3)}},
        {"strcpy stpcpy strcat", {start(out, 0), start(in, 1)}},
        {"strncpy stpncpy", {bytes(out, 0, 2), upTo(in, 1, 2)}},
        {"wcsncpy wcpncpy", {bytes(out, 0, 2, wide), upTo(in, 1, 2)}},
        {"strncat wcsncat", {start(out, 0), upTo(in, 1, 2)}},
        {"strlcpy strlcat wcslcpy wcslcat strxfrm strxfrm_l wcsxfrm wcsxfrm_l mbstowcs wcstombs",
         {upTo(out, 0, 2), start(in, 1)}},
        {"strncmp strncasecmp strncasecmp_l wcsncmp wcsncasecmp wcsncasecmp_l", {upTo(in, 0, 2), upTo(in, 1, 2)}},
        {"strtok_r wcstok", {start(out, 2), shaped(Shape::Tokens, out, 2, 0)}},
        {"strsep getsubopt", {start(out, 0), shaped(Shape::Tokens, out, 0)}},
        {"mbsrtowcs wcsrtombs", {upTo(out, 0, 2), start(out, 1), pointee(in, 1)}},
        {"mbsnrtowcs wcsnrtombs", {upTo(out, 0, 3), start(out, 1)}},
        {"iconv", {start(out, 1), pointee(in, 1, 2), start(out, 3), pointee(out, 3, 4)}},
        {"argz_add argz_add_sep argz_append argz_delete argz_insert argz_replace envz_add envz_merge envz_remove "
         "envz_strip",
         {start(out, 0), pointee(out, 0, 1)}},
        {"putenv", {start(in, 0)}},

        // The heap. A size of zero frees the block, so it is no count.
        {"free realloc reallocarray", {start(out, 0)}},

        // Sorting and searching.
        {"qsort", {array(out, 0, 1, 2)}},
        {"qsort_r", {array(out, 0, 1, 2), untouched(4)}},
        {"bsearch lfind", {untouched(0), untouched(1)}},
        {"tsearch tfind tdelete", {untouched(0)}},
        {"hsearch", {start(in, 0), untouched(1)}},
        {"hsearch_r", {start(in, 0), untouched(1), start(out, 3), start(out, 4)}},

        // Streams.
        {"fread", {array(out, 0, 1, 2)}},
        {"__fread_chk __fread_unlocked_chk", {array(out, 0, 2, 3)}},
        {"fwrite", {array(in, 0, 1, 2), start(out, 3)}},
        {"fgets fgetws", {upTo(out, 0, 1)}},
        {"__fgets_chk __fgets_unlocked_chk __fgetws_chk __fgetws_unlocked_chk", {upTo(out, 0, 2)}},
        {"getline getdelim __getdelim", {start(out, 0), pointee(out, 0, 1)}},
        {"setvbuf", {bytes(out, 1, 3)}},
        {"fmemopen", {{0, out, Shape::Stream, 1, 2}}},
        {"printf fprintf dprintf sprintf asprintf obstack_printf syslog err errx warn warnx error error_at_line "
         "argp_error argp_failure vprintf vfprintf vdprintf vsprintf vasprintf obstack_vprintf vsyslog verr verrx "
         "vwarn vwarnx",
         {format(Shape::Print)}},
        {"snprintf vsnprintf", {upTo(out, 0, 1), format(Shape::Print)}},
        {"wprintf fwprintf swprintf vwprintf vfwprintf vswprintf", {format(Shape::Print, wide)}},
        {"scanf fscanf sscanf vscanf vfscanf vsscanf", {format(Shape::Scan)}},
        {"wscanf fwscanf swscanf vwscanf vfwscanf vswscanf", {format(Shape::Scan, wide)}},

        // Descriptors.
        {"read pread recv recvfrom getdents readlink", ofCall(SYS_read)},
        {"readlinkat", ofCall(SYS_readlinkat)},
        {"write pwrite send sendto", ofCall(SYS_write)},
        {"readv preadv preadv2 preadv64v2", ofCall(SYS_readv)},
        {"writev pwritev pwritev2 pwritev64v2", ofCall(SYS_writev)},
        {"vmsplice", ofCall(SYS_vmsplice)},
        {"process_vm_readv", ofCall(SYS_process_vm_readv)},
        {"process_vm_writev", ofCall(SYS_process_vm_writev)},
        {"recvmsg", ofCall(SYS_recvmsg)},
        {"sendmsg", ofCall(SYS_sendmsg)},
        {"recvmmsg", ofCall(SYS_recvmmsg)},
        {"sendmmsg", ofCall(SYS_sendmmsg)},
        {"aio_read", {start(out, 0), requestBuffer(out)}},
        {"aio_write", {start(out, 0), requestBuffer(in)}},
        {"poll ppoll", {bytes(out, 0, 1, sizeof(pollfd))}},
        {"setsockopt", {upTo(in, 3, 4)}},
        {"epoll_ctl", {start(in, 3)}},
        {"fcntl", {shaped(Shape::Fcntl, out, 2, 1)}},
        {"ioctl", {shaped(Shape::Ioctl, out, 2, 1)}},

        // Processes.
        {"syscall prctl ptrace", {shaped(Shape::Words, out, 1)}},
        {"semctl", {shaped(Shape::Words, out, 3)}},
        {"execv execvp", {start(in, 1), shaped(Shape::Strings, in, 1)}},
        {"execve execvpe fexecve", ofCall(SYS_execve)},
        {"execveat", ofCall(SYS_execveat)},
        {"posix_spawn posix_spawnp",
         {start(in, 4), shaped(Shape::Strings, in, 4), start(in, 5), shaped(Shape::Strings, in, 5)}},
        {"sigaltstack", {start(in, 0), stackIn(0, 0)}},
        {"makecontext", {start(out, 0), stackIn(0, offsetof(ucontext_t, uc_stack)), untouched(3)}},
        {"clone", {untouched(3), shaped(Shape::Pointers, out, 4)}},

        // Addresses that are kept for the program, or that name a mapping. The runtime judges changes to mappings.
        {"pthread_create", {untouched(3)}},
        {"pthread_setspecific tss_set on_exit dl_iterate_phdr", {untouched(1)}},
        {"thrd_create twalk_r sigqueue pthread_sigqueue _pthread_cleanup_push", {untouched(2)}},
        {"__cxa_atexit __cxa_thread_atexit_impl", {untouched(1), untouched(2)}},
        {"pthread_exit fopencookie dladdr dladdr1 _dl_find_object mmap munmap mprotect pkey_mprotect madvise "
         "posix_madvise msync mincore mlock mlock2 munlock remap_file_pages shmdt",
         {untouched(0)}},
        {"mremap", {untouched(0), untouched(4)}},
        {"shmat", {untouched(1)}},

        // libatomic, which Clang calls for an object that is too large or misaligned for an instruction.
        {"__atomic_load", {bytes(in, 1, 0), bytes(out, 2, 0)}},
        {"__atomic_store", {bytes(out, 1, 0), bytes(in, 2, 0)}},
        {"__atomic_exchange", {bytes(out, 1, 0), bytes(in, 2, 0), bytes(out, 3, 0)}},
        {"__atomic_compare_exchange", {bytes(out, 1, 0), bytes(out, 2, 0), bytes(in, 3, 0)}},
    };
}

// The system calls that have no row in abi/system_calls.def, but take the same arguments as a function that has one
// here.
constexpr std::pair<uint64_t, StringLiteral> callsLikeFunctions[] = {
    {SYS_fcntl, "fcntl"}, {SYS_ioctl, "ioctl"},     {SYS_mmap, "mmap"},
    {SYS_mlock, "mlock"}, {SYS_munlock, "munlock"}, {SYS_msync, "msync"},
};

// A call that the optimiser made has no prototype, but has what LLVM knows of the function.
std::string wordFromAttributes(const Argument &parameter) {
    return prototypeWord(false, parameter.onlyReadsMemory() || parameter.getParent()->onlyReadsMemory(), false, 0);
}

ArgumentUses usesFromPrototype(const Function &function) {
    SmallVector<const Argument *> pointers;
    for (const Argument &parameter : function.args())
        if (parameter.getType()->isPointerTy() && !parameter.hasStructRetAttr() && !parameter.hasByValAttr())
            pointers.push_back(&parameter);
    SmallVector<StringRef> words;
    function.getFnAttribute(guard::prototypeAttribute).getValueAsString().split(words, ',', -1, /*KeepEmpty=*/false);
    ArgumentUses uses;
    for (auto [index, parameter] : enumerate(pointers)) {
        std::string word = words.size() == pointers.size() ? words[index].str() : wordFromAttributes(*parameter);
        ArgumentUse use = start(toLower(word[0]) == 'r' ? in : out, parameter->getArgNo());
        to_integer(word.substr(1), use.objectBytes);
        if (toLower(word[0]) != word[0]) {
            use.shape = Shape::UpTo;
            use.count = use.argument + 1;
        }
        if (word[0] != '-')
            uses.push_back(use);
    }
    if (function.isVarArg())
        uses.push_back(shaped(Shape::Pointers, in, function.arg_size()));
    return uses;
}

} // namespace

const ArgumentUses *libcRowOf(StringRef spelling) {
    static const StringMap<ArgumentUses> table = [] {
        StringMap<ArgumentUses> byName;
        for (const Row &row : rows())
            for (StringRef each : split(row.names, ' '))
                byName[each] = row.uses;
        return byName;
    }();
    LibcName name(spelling);
    auto found = table.find(name.symbol);
    if (found == table.end())
        found = table.find(name.base);
    return found == table.end() ? nullptr : &found->second;
}

std::string prototypeWord(bool isCode, bool isConst, bool isFollowedBySize, uint64_t targetBytes) {
    char letter = isCode ? '-' : isConst ? 'r' : 'w';
    return (isFollowedBySize ? toUpper(letter) : letter) + std::to_string(targetBytes);
}

bool isLibcName(StringRef name) {
    return libcRowOf(name) || LibcName(name).isExported();
}

ArgumentUses libcUses(const Function &function) {
    StringRef name = GlobalValue::dropLLVMManglingEscape(function.getName());
    if (!function.isDeclarationForLinker() || function.isIntrinsic() || !isLibcName(name))
        return {};
    const ArgumentUses declared = usesFromPrototype(function);
    ArgumentUses uses = declared;
    const ArgumentUses *row = libcRowOf(name);
    if (!row)
        return uses;
    erase_if(uses, [&](const ArgumentUse &use) {
        return use.shape == Shape::Pointers ||
               any_of(*row, [&](const ArgumentUse &listed) { return listed.argument == use.argument; });
    });
    for (ArgumentUse use : *row) {
        unsigned fromEnd = function.isVarArg() ? 1 : 2;
        if (use.argument == formatParameter && function.arg_size() >= fromEnd)
            use.argument = function.arg_size() - fromEnd;
        for (const ArgumentUse &other : declared)
            if (other.argument == use.argument)
                use.objectBytes = other.objectBytes;
        if (use.shape != Shape::Untouched && use.argument != formatParameter)
            uses.push_back(use);
    }
    return uses;
}

std::optional<ArgumentUses> systemCallUses(uint64_t number) {
    for (const auto &[known, name] : callsLikeFunctions)
        if (known == number)
            return *libcRowOf(name);
    ArgumentUses uses = ofCall(static_cast<long>(number), /*withStarts=*/true);
    return uses.empty() ? std::nullopt : std::optional(uses);
}

} // namespace bailey
