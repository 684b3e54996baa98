"""`python -m trainer` does the job in the current folder's job.json."""

import errno
import json
import re
import sys
from pathlib import Path

from .companion import Refusal, emit, end_with
from .job import Job


def as_refusal(error: BaseException | None) -> Refusal | None:
    if error is None or isinstance(error, Refusal):
        return error
    text = str(error).lower()
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        advice = "Use a smaller --micro-batch, or --recompute; neither changes what is learned."
        return Refusal("out-of-memory", f"Training ran out of memory. {advice}")
    code = getattr(error, "errno", None)
    if code in (errno.ENOSPC, errno.EDQUOT) or re.search("no space left|quota exceeded", text):
        return Refusal("storage-full", "The disk is full. Free some space, and run the same command again.")
    if code == errno.EFBIG or "file too large" in text:
        return Refusal("storage-full", "A file passes the size limit. Raise `ulimit -f`, and run again.")
    return as_refusal(error.__cause__ or error.__context__)


def main() -> None:
    job: Job = json.loads(Path("job.json").read_text(encoding="utf-8"))
    # Before PyTorch is imported, which takes a while.
    end_with(job["companion"])
    try:
        from .launch import WORKER_FLAG, start_workers

        if WORKER_FLAG in sys.argv or not start_workers(job):
            from .worker import work

            work(job)
    except Exception as error:
        refusal = as_refusal(error)
        if refusal is None:
            raise
        emit("error", code=refusal.code, message=str(refusal))
        sys.exit(2)


main()
