"""Lets a program fork while another of its threads is inside wavecc. The copy lacks that thread, but not its locks."""

import _thread
import os
import sys
import time

IMPORT_SECONDS = 10  # for which a fork waits


class Lock:
    """A reentrant lock that is free after a fork. It is for a module's own state, and is never collected."""

    def __init__(self) -> None:
        self._renew()
        os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = _thread.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _await_imports() -> None:
    """wavecc imports late, and the copy would wait for ever for a module that is half loaded."""
    locks = getattr(sys.modules.get("_frozen_importlib"), "_module_locks", {})
    deadline, this_thread = time.monotonic() + IMPORT_SECONDS, _thread.get_ident()
    while time.monotonic() < deadline:
        if all(getattr(lock(), "owner", this_thread) == this_thread for lock in list(locks.values())):
            return
        time.sleep(0.005)


def _free_cached_properties() -> None:
    from functools import cached_property

    modules = [module for name, module in list(sys.modules.items()) if name.startswith("wavecc.") and module]
    for owner in (value for module in modules for value in vars(module).values() if isinstance(value, type)):
        for member in vars(owner).values():
            if isinstance(member, cached_property):
                vars(member)["lock"] = _thread.RLock()


os.register_at_fork(before=_await_imports)
if sys.version_info < (3, 12):  # where a `cached_property` holds a lock while it computes
    os.register_at_fork(after_in_child=_free_cached_properties)
