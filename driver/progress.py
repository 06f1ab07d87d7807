"""A progress bar for long runs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(unit: str, wanted: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    """Yields a function of the units done and their total. The bar shows only on a terminal, and only after a while."""
    if not wanted or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit=f" {unit}", delay=QUIET_SECONDS, leave=False, miniters=0) as bar:

        def update(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield update
