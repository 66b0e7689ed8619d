// What the passes cannot see of Clang's command line. The front end fills it in, in the same process.
#pragma once

namespace bailey {

// -ffunction-sections or -fdata-sections: the linker may drop single functions and variables.
inline bool usesSeparateSections = false;

// Exact returns, which a file with no functions does not show.
inline bool wantsExactReturns = false;

} // namespace bailey
