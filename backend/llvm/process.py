"""Has worker.py run a job. This imports little, so that the command line can start the worker first."""

import os

from wavecc.common import children

JOB_SECONDS = 300

# A worker grows by about 50 KB a job.
_worker = children.Worker("LLVM", os.path.join(os.path.dirname(__file__), "worker.py"), most_jobs=2000)


class Refusal(Exception):
    """LLVM refused a job. The argument is what it said."""


def start() -> None:
    """Lets LLVM load while the caller does something else."""
    _worker.start()


def run(job: str, *arguments: object) -> str:
    """Runs one of the jobs in worker.py, which may end in a `children.Death`."""
    succeeded, text = _worker.ask((job, arguments), JOB_SECONDS)
    if not succeeded:
        raise Refusal(text)
    return text
