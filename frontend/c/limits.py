"""The limits of the C front end. Each is far above what real device code needs; docs/c.md lists them."""

NESTING = 256  # of brackets, of macro calls inside macro arguments, and of a type's derivations
INCLUDE_DEPTH = 200
INCLUDES = 20_000
EXPANSION_TOKENS = 1_000_000  # that macros, repeated includes and ranges may produce, plus the next for each token read
EXPANSION_TOKENS_PER_TOKEN = 50
PYTHON_FRAMES = 150_000  # enough for chains of 10,000 operators or else-ifs
OBJECT_BYTES = 1 << 31
RANGE_LENGTH = 1 << 16  # of `case a ... b` and `[a ... b] =`
INLINED_INSTRUCTIONS = 2_000_000  # that inlining may add to one function
ERRORS = 20
