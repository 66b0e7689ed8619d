"""The fault matrix: small programs that damage their own memory, run plain and hardened.

See docs/internals/faults.md.
"""
