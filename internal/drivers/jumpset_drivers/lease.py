"""Stands between Jumpstarter's controller and its exporter, and lets through only the lease that has the VM's lock.

The controller names one lease at a time. It may go from one to the next with no gap, and if it has assigned two, it
names either. An exporter would serve the first for ever. So here each lease gets a beginning and an end.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import anyio

from .cluster import POLL, DriverError
from .lock import Lock

RELEASING = 5.0
"""Seconds for giving the lock back. Failing that, the watcher clears it."""

_log = logging.getLogger(__name__)


class Exporter(Protocol):
    async def begin(self, lease: str) -> None: ...

    async def end(self) -> None:
        """Returns once the session has closed, and any hook has run."""


class Gate:
    def __init__(self, lock: Lock, home: Path, flashing: asyncio.Lock) -> None:
        self._lock, self._home, self._flashing = lock, home, flashing
        self._named = ""
        self._gap = False
        self._news = asyncio.Event()
        self._unreleased = ""
        self._complaint = ""

    async def await_vm(self) -> None:
        """Returns when leases may be assigned. Its pod may have been started while the VM is cloned or booted."""
        while True:
            try:
                if await self._lock.opens():
                    return
            except DriverError as error:
                self._complain(f"The exporter waits: {error}")
                await asyncio.sleep(POLL)

    def hear(self, lease: str) -> None:
        """Takes the controller's word on which lease the exporter has, if any."""
        self._named = lease
        self._gap |= not lease
        self._news.set()

    async def serve(self, exporter: Exporter) -> None:
        """Waits for a lease that can have the VM, and returns after its end."""
        while True:
            while not self._named:
                await self._await_news()
            try:
                with self._leased():
                    self._gap = False
                    return await self._serve(exporter, await self._lock.take(self._named, self._unreleased))
            except DriverError as error:
                self._complain(f"Lease {self._named} waits: {error}")
            await self._await_news(POLL)

    def _complain(self, text: str) -> None:
        if text != self._complaint:
            _log.warning("%s", text)
        self._complaint = text

    async def _serve(self, exporter: Exporter, lease: str) -> None:
        await exporter.begin(lease)
        while not self._gap and not await self._has_ended(lease):
            await self._await_news(None if self._named == lease else POLL)
        self._unreleased = lease
        # An exporter that has been told to stop cancels all its tasks as soon as it has no lease.
        with anyio.CancelScope(shield=True):
            await exporter.end()
            # A flash that is being finished still uses the VM.
            if not self._flashing.locked():
                await self._release(lease)

    async def _has_ended(self, lease: str) -> bool:
        """If the controller names another lease, only the watcher knows whether this one goes on."""
        try:
            return self._named != lease and await self._lock.holder() != lease
        except DriverError:
            return False

    async def _release(self, lease: str) -> None:
        try:
            async with asyncio.timeout(RELEASING):
                await self._lock.release(lease)
            self._unreleased = ""
        except (DriverError, TimeoutError) as error:
            _log.warning("Lease %s keeps the VM's lock for now: %r", lease, error)

    async def _await_news(self, seconds: float | None = None) -> None:
        with anyio.move_on_after(seconds):
            await self._news.wait()
        self._news.clear()

    @contextmanager
    def _leased(self) -> Iterator[None]:
        """wrapper.sh reads the two files when the pod is told to stop."""
        (self._home / ".leased").touch()
        pulse = asyncio.create_task(self._beat())
        try:
            yield
        finally:
            pulse.cancel()
            (self._home / ".leased").unlink()

    async def _beat(self) -> None:
        """Runs in the exporter's own event loop, so it stops when that hangs."""
        while True:
            (self._home / ".pulse").touch()
            await asyncio.sleep(1)
