"""Machine IR as objects: the model, its parser and its printer."""
