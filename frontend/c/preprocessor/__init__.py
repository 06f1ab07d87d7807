"""The C preprocessor: tokens in, tokens out, each with its line and column."""
