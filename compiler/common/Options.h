// What the passes cannot see of Clang's command line. The front end fills it in, in the same process.
#pragma once

namespace bailey {

// -ffunction-sections or -fdata-sections: the linker may drop single functions and variables.
inline bool usesSeparateSections = false;

// -fbailey-returns=exact. A file with no functions has no attribute that says so.
inline bool wantsExactReturns = false;

} // namespace bailey
