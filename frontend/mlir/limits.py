"""The limits of the MLIR front end. Each is far above what real kernels need; docs/mlir.md lists them."""

NESTING = 128  # of brackets, and of regions and calls together
WORD_LENGTH = 4096  # of a name or a number
ALIAS_LENGTH = 1 << 20  # the characters of an alias, with the aliases in it written out
VECTOR_ELEMENTS = 1024
OPERATIONS = 500_000  # in one part, with calls inlined and each vector element counted
WORKGROUP_THREADS = 1024
PRIVATE_BYTES = 128 << 10  # of one attribution
PARSER_SECONDS = 120
PARSER_BYTES = 4 << 30
ERRORS = 20
