"""Has worker.py run a job. A driver that crashes takes only that process with it."""

import os
from typing import Any

from wavecc.common import children, forks
from wavecc.runners.vulkan.jobs import Dispatch, Failure

# The loader and the drivers read these once, so each setting of them needs a process of its own.
_SETTINGS = ("VK_", "LP_", "MESA_", "GALLIVM_")
_KEPT_WORKERS = 3

_workers: dict[object, children.Worker] = {}  # by settings, the last used last
_lock = forks.Lock()


def _worker() -> children.Worker:
    settings = frozenset((name, os.environ[name]) for name in os.environ if name.startswith(_SETTINGS))
    if settings in _workers:
        worker = _workers.pop(settings)
    elif len(_workers) == _KEPT_WORKERS:
        worker = _workers.pop(next(iter(_workers)))
        worker.stop()
    else:
        worker = children.Worker("the Vulkan driver", os.path.join(os.path.dirname(__file__), "worker.py"))
    _workers[settings] = worker
    return worker


def _ask(worker: children.Worker, job: Dispatch | None) -> Any:
    try:
        reply = worker.ask(job)
    except children.Death as death:
        raise Failure(": ".join([f"{worker.name} {death.cause}", *death.last_words])) from None
    if isinstance(reply, Failure):
        worker.stop()  # the device may be lost, or still at work
        raise reply
    return reply


def run(job: Dispatch | None) -> Any:
    """What `worker.serve` returns, or the Failure that it raises."""
    with _lock:
        return _ask(_worker(), job)
