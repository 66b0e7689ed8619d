/* A hardened function checks its canary as an exception passes. Where it has no clean-ups of its own, it reaches the
 * unwinder through these, so that its file links as it would without Bailey. */
#include "base/base.h"

#include <unwind.h>

/* The names are those of the C++ ABI. They are null in a program that started with no C++ runtime. */
#pragma weak _Unwind_Resume
__attribute__((weak)) _Unwind_Reason_Code __gxx_personality_v0(int version, _Unwind_Action actions,
                                                               _Unwind_Exception_Class class,
                                                               struct _Unwind_Exception *exception,
                                                               struct _Unwind_Context *context);

EXPORT _Unwind_Reason_Code __bailey_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                                struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
    if (!__gxx_personality_v0 || !_Unwind_Resume)
        return _URC_CONTINUE_UNWIND;
    return __gxx_personality_v0(version, actions, class, exception, context);
}

EXPORT void __bailey_resume(struct _Unwind_Exception *exception) {
    _Unwind_Resume(exception);
}
