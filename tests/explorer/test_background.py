"""The process that does long work, without a browser."""

import asyncio
import time
from contextlib import aclosing

import psutil
from loky import wrap_non_picklable_objects

from dprime.explorer import background


def test_work_reports_its_progress_and_ends_when_nobody_waits_for_it():
    def endless(progress):
        progress("Waiting", 1, 2)
        time.sleep(600)

    async def follow():
        async with aclosing(background.in_background(wrap_non_picklable_objects(endless))) as events:
            async for event in events:
                if event == background.Advance("Waiting", 1, 2):
                    return [psutil.Process(one.pid) for one in background.running]
        return []

    (process,) = asyncio.run(follow())
    assert not process.is_running() and not background.running
