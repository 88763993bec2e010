"""Whether the store would take a turn now."""

import asyncio
import logging
import math
import time

from slotwise.store import Store, StoreError

_SPACING_SECONDS = 0.25
_log = logging.getLogger("slotwise")


class Health:
    """Each caller is answered by a write that began after its call. Anyone may call, so they share spaced writes."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, asyncio.Lock()
        self._probed_at, self._fault = -math.inf, ""

    async def is_good(self) -> bool:
        called_at = time.perf_counter()
        async with self._lock:
            if self._probed_at < called_at:
                await asyncio.sleep(max(self._probed_at + _SPACING_SECONDS - time.perf_counter(), 0))
                self._probed_at = time.perf_counter()
                await asyncio.to_thread(self._probe)  # Not in the requests' threads, where it would queue behind turns.
            return not self._fault

    def _probe(self) -> None:
        try:
            self._store.probe()
            self._fault = ""
        except StoreError as error:
            if self._fault != str(error):
                _log.error("%s", error)
            self._fault = str(error)
