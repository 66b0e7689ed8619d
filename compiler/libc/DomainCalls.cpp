#include "libc/DomainCalls.h"

#include "libc/Names.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace bailey {
namespace {

struct Group {
    DomainRule rule;
    // A name that ends with * is a prefix. The others serve their variants too.
    StringLiteral names;
};

constexpr Group groups[] = {
    {DomainRule::Stateless,
     "memcpy memmove mempcpy memccpy memset memcmp __memcmpeq memchr memrchr rawmemchr memmem bcopy bzero bcmp "
     "explicit_bzero swab strcpy stpcpy strncpy stpncpy strcat strncat strlcpy strlcat strlen strnlen strcmp strncmp "
     "strcasecmp strncasecmp strcoll strverscmp strchr strchrnul strrchr index rindex strstr strcasestr strspn strcspn "
     "strpbrk strtok_r strsep strdup strndup wmemcpy wmemmove wmemset wmemcmp wmemchr wcslen wcsnlen wcscpy wcsncpy "
     "wcscmp wcsncmp wcschr wcsrchr wcsstr "
     "atoi atol atoll atof strtol strtoll strtoul strtoull strtoimax strtoumax strtof strtod strtold "
     "sprintf snprintf vsprintf vsnprintf asprintf vasprintf sscanf vsscanf "
     "qsort qsort_r bsearch lfind rand_r fnmatch a64l lgamma_r lgammaf_r lgammal_r inet_pton inet_ntop inet_aton "
     "inet_addr "
     "time clock clock_gettime clock_getres gettimeofday nanosleep getrandom getentropy "
     "read pread readv preadv write pwrite writev pwritev recv recvfrom recvmsg send sendto sendmsg fstat stat lstat "
     "poll ppoll fcntl "
     "setjmp _setjmp __sigsetjmp sigemptyset sigfillset sigaddset sigdelset sigismember "
     "frexp frexpf frexpl modf modff modfl remquo remquof remquol sincos sincosf sincosl "
     "__atomic_load __atomic_store __atomic_exchange __atomic_compare_exchange "
     // The runtime interposes these, and leaves their results to be checked.
     "posix_memalign pipe pipe2 socketpair accept accept4 sigaction sigprocmask pthread_sigmask open openat creat "
     "gmtime_r localtime_r mktime timegm asctime_r ctime_r strftime strerror_r __xpg_strerror_r mbtowc strtok "
     "__open_2 __open64_2 __openat_2 __openat64_2"},
    {DomainRule::Judged,
     "__errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __ctype_get_mb_cur_max isalnum isalpha "
     "isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper abs "
     "labs llabs div ldiv lldiv ffs ffsl ffsll htonl htons ntohl ntohs difftime getenv getpid gettid getuid geteuid "
     "getpagesize pthread_self pthread_equal pthread_getspecific sched_yield sleep usleep lseek __fdelt_chk longjmp "
     "_longjmp siglongjmp fegetround fesetround feenableexcept fedisableexcept fegetexcept feclearexcept fetestexcept "
     "localeconv nl_langinfo setlocale uselocale inet_ntoa mblen tzset gmtime localtime asctime ctime strsignal "
     "strerror gettext dgettext dcgettext shmat "
     "malloc calloc realloc reallocarray free memalign aligned_alloc valloc pvalloc malloc_usable_size abort raise "
     "__assert_fail __stack_chk_fail __chk_fail mmap munmap mremap mprotect pkey_mprotect madvise posix_madvise signal "
     "__sysv_signal sigaltstack close socket dup dup2 dup3 eventfd epoll_create epoll_create1 timerfd_create "
     "memfd_create pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_unlock "
     "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock "
     "pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock pthread_rwlock_unlock pthread_create thrd_create "
     "pthread_exit __bailey_* bailey_vault_* bailey_domain_* "
     // Arithmetic that Clang leaves to a library.
     "__mulsc3 __muldc3 __mulxc3 __divsc3 __divdc3 __divxc3 "
     // operator new and delete, exceptions, casts, std::terminate, std::__throw_*, and lookups in containers.
     "_Znwm* _Znam* _ZdlPv* _ZdaPv* __cxa_allocate_exception __cxa_free_exception __cxa_throw __cxa_rethrow "
     "__cxa_begin_catch __cxa_end_catch __cxa_get_exception_ptr __cxa_bad_cast __cxa_bad_typeid "
     "__cxa_throw_bad_array_new_length __cxa_call_unexpected __cxa_pure_virtual _Unwind_Resume __dynamic_cast "
     "_ZSt9terminatev _ZSt21__glibcxx_assert_fail* _ZSt18_Rb_tree_increment* _ZSt18_Rb_tree_decrement* "
     "_ZSt11_Hash_bytes* _ZNKSt9exception4whatEv _ZNKSt13runtime_error4whatEv _ZNKSt11logic_error4whatEv "
     "_ZNSaIcEC* _ZNSaIcED*"},
    {DomainRule::WritesFirst,
     "_ZNKSt8__detail20_Prime_rehash_policy* _ZNSt9exceptionD* _ZNSt13runtime_error* _ZNSt11logic_error* "
     "_ZNSt16invalid_argument* _ZNSt12out_of_range* _ZNSt12length_error* _ZNSt12domain_error* _ZNSt11range_error* "
     "_ZNSt14overflow_error* _ZNSt15underflow_error* _ZNSt9bad_allocD*"},
    {DomainRule::WritesArguments,
     "_ZSt29_Rb_tree_insert_and_rebalance* _ZSt28_Rb_tree_rebalance_for_erase* _ZNSt8__detail15_List_node_base*"},
};

// Each also comes with the suffixes f and l.
constexpr StringLiteral mathematics =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor "
    "fma fmax fmin fmod hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nan nearbyint "
    "nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh tgamma trunc";

struct Rules {
    StringMap<DomainRule> byName;
    SmallVector<std::pair<StringRef, DomainRule>> byPrefix;
};

Rules readGroups() {
    Rules rules;
    for (const Group &group : groups) {
        for (StringRef name : split(group.names, ' ')) {
            if (name.consume_back("*"))
                rules.byPrefix.emplace_back(name, group.rule);
            else
                rules.byName[name] = group.rule;
        }
    }
    for (StringRef name : split(mathematics, ' '))
        for (StringRef suffix : {"", "f", "l"})
            rules.byName[(name + suffix).str()] = DomainRule::Judged;
    return rules;
}

} // namespace

DomainRule domainRuleOf(const Function &function) {
    static const Rules rules = readGroups();
    StringRef name = GlobalValue::dropLLVMManglingEscape(function.getName());
    if (!function.isDeclarationForLinker())
        return DomainRule::Refused;
    for (StringRef spelling : {name, LibcName(name).base})
        if (auto found = rules.byName.find(spelling); found != rules.byName.end())
            return found->second;
    for (auto [prefix, rule] : rules.byPrefix)
        if (name.starts_with(prefix))
            return rule;
    bool throws = name.starts_with("_ZSt") && name.drop_front(4).ltrim("0123456789").starts_with("__throw_");
    return throws ? DomainRule::Judged : DomainRule::Refused;
}

} // namespace bailey
