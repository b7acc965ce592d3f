"""Records an agent on many workers: local processes, or a Dask cluster with shared storage.

This process hands out the plan's turns in batches. A worker records a batch into a hidden draft,
which this process then moves into the output folder. So a batch can be done again after its worker
is lost, or twice at once, and each episode still arrives once.
"""

from __future__ import annotations

import functools
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator

from wobdemo.core.files import remove, sync_folder
from wobdemo.core.workers import workers
from wobdemo.sessions.batch import BatchResult, BatchSettings, record_batch
from wobdemo.sessions.plan import Plan, Turn
from wobdemo.sessions.session import WAIT_SECONDS

log = logging.getLogger(__name__)

# A batch is one recording, and is the most that a kill can cost.
_MAX_BATCH = 20
# Near the end batches get smaller, so that no worker is left with a long one while others idle.
_MIN_BATCHES_LEFT = 8


def record_in_parallel(
    plan: Plan, settings: BatchSettings, jobs: int, scheduler: str | None
) -> None:
    """Returns when the plan is finished, or the settings' deadline has passed."""
    work = functools.partial(record_batch, settings)
    with workers(jobs, scheduler, in_order=False) as run:
        while not plan.finished and time.time() < settings.deadline:
            for result in run(work, _batches(plan, settings.deadline)):
                _accept(result, plan, settings)
            if not plan.finished:
                time.sleep(WAIT_SECONDS)


def _batches(plan: Plan, deadline: float) -> Iterator[list[Turn]]:
    """Yields turns of one task at a time, for as long as the plan has any to give."""
    waiting: dict[str, list[Turn]] = defaultdict(list)
    count, look_ahead = 0, _MAX_BATCH * max(len(plan.tasks), _MIN_BATCHES_LEFT)
    while time.time() < deadline:
        while count < look_ahead:
            turn = plan.next_turn()
            if turn is None:
                break
            waiting[turn.task.name].append(turn)
            count += 1
        if count == 0:
            return
        size = min(_MAX_BATCH, math.ceil(count / _MIN_BATCHES_LEFT))
        turns = max(waiting.values(), key=len)
        batch = turns[:size]
        del turns[:size]
        count -= len(batch)
        yield batch


def _accept(result: BatchResult, plan: Plan, settings: BatchSettings) -> None:
    log.debug("Accepting %d episodes from %s", len(result.saved), result.draft)
    moved = {}
    for folder in {saved.folder for saved in result.saved}:
        moved[folder] = target = settings.output / folder.relative_to(result.draft)
        target.parent.mkdir(exist_ok=True)
        folder.rename(target)
        sync_folder(target.parent)
    sync_folder(settings.output)
    remove(result.draft)
    for message in result.warnings:
        log.warning("%s", message)
    by_seed = {saved.seed: saved for saved in result.saved}
    for turn in result.turns:
        saved = by_seed.get(turn.setup.seed)
        if saved:
            saved.folder = moved[saved.folder]
        plan.end_turn(turn, saved)
    if result.error:
        raise result.error
    plan.give_up_after_repeated_failures(result.turns[0].task.name)
