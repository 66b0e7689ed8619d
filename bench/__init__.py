"""What Bailey costs, beside plain Clang, Clang CFI and SafeStack."""
