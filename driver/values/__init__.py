"""Values that a user writes for a run.

There are two spellings: `words` reads the command line's, and `expressions` that of regression files. Both give the
forms in `written`, and `arrays` turns those into what a parameter takes.
"""
