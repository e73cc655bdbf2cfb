"""What the pod knows of its leases. wrapper.sh reads the two files when the pod is told to stop."""

import asyncio
import os
import signal
from pathlib import Path

from .cluster import DriverError


class Sessions:
    """Follows an exporter's sessions. Its first only registers it, and each later one is a lease."""

    def __init__(self, home: Path, *, once: bool) -> None:
        self._home, self._once = home, once
        self._opened = 0
        self._pulse: asyncio.Task[None] | None = None

    def open(self) -> None:
        self._opened += 1
        leases = self._opened - 1
        if self._once and leases > 1:
            os.kill(os.getpid(), signal.SIGTERM)
            raise DriverError("this pod has served its lease, and its VM is used")
        if leases > 0:
            (self._home / ".leased").touch()
            self._pulse = asyncio.create_task(self._beat())
        if self._once and leases == 1:
            # To an exporter that has a lease, this means "stop when it ends".
            os.kill(os.getpid(), signal.SIGHUP)

    def close(self) -> None:
        if self._pulse:
            self._pulse.cancel()
        (self._home / ".leased").unlink(missing_ok=True)

    async def _beat(self) -> None:
        """Runs in the exporter's own event loop, so it stops when that hangs."""
        while True:
            (self._home / ".pulse").touch()
            await asyncio.sleep(1)
