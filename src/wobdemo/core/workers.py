"""Runs shards in order: here, on local cores, or on a Dask cluster."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from wobdemo.core import extras
from wobdemo.core.errors import WobdemoError

Work = Callable[[Any], Any]
Mapper = Callable[[Work, Iterable[Any]], Iterator[Any]]
_WORKER_WAIT_SECONDS = 120


def workers(jobs: int, scheduler: str | None) -> contextlib.AbstractContextManager[Mapper]:
    if scheduler:
        return _cluster(scheduler)
    return _local_cores(jobs) if jobs > 1 else contextlib.nullcontext(map)


def _in_order(submit: Callable[[Work, Any], Any], window: Callable[[], int]) -> Mapper:
    """Only a few shards are ever in memory, however long the corpus."""

    def run(work: Work, shards: Iterable[Any]) -> Iterator[Any]:
        pending: deque[Any] = deque()
        for shard in shards:
            pending.append(submit(work, shard))
            while len(pending) > window():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    return run


@contextlib.contextmanager
def _local_cores(jobs: int) -> Iterator[Mapper]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _become_worker)
    try:
        yield _in_order(pool.submit, lambda: 2 * jobs)
    except BaseException as error:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        if isinstance(error, BrokenExecutor):
            raise WobdemoError(
                "A worker process was killed. Try again with fewer --jobs."
            ) from None
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _become_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Mapper]:
    extras.require("dask")
    import distributed

    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WobdemoError(
            f"No Dask scheduler answers at {address}: {error}. Check the address, which looks like"
            " tcp://host:8786."
        ) from None

    def submit(work: Work, shard: Any) -> Any:
        return client.submit(work, shard, pure=False)

    with client:
        try:
            client.wait_for_workers(1, _WORKER_WAIT_SECONDS)
            yield _in_order(submit, lambda: 2 * max(1, sum(client.nthreads().values())))
        except (WobdemoError, BrokenPipeError):
            raise
        except Exception as error:
            raise WobdemoError(
                f"The cluster at {address} failed: {type(error).__name__}: {error}. It needs"
                " workers with this version of wobdemo[parquet], which see input and output."
            ) from None
