"""Waiting for a guest's SSH server, so that `j ssh` can follow `j power on` at once."""

import asyncio
from contextlib import closing, suppress

from .cluster import POLL, DriverError
from .power import Machine

BOOT = 600.0
"""Seconds that a guest may take to answer."""


class Server:
    def __init__(self, machine: Machine, host: str, port: int) -> None:
        self._machine, self._host, self._port = machine, host, port
        self._answered = ""
        """The instance that has. OpenSSH shuts out an address that keeps connecting without logging in."""

    async def wait(self) -> None:
        try:
            async with asyncio.timeout(BOOT):
                while not await self._answers():  # noqa: ASYNC110
                    await asyncio.sleep(POLL)
        except TimeoutError:
            raise DriverError("the guest's SSH server does not answer; `j bootlog dump FILE` shows why") from None

    async def _answers(self) -> bool:
        state = await self._machine.state()
        if not (state.instance and state.alive):
            raise DriverError("the VM is off; run `j power on`")
        if self._answered != state.instance["metadata"]["uid"] and await self._greets():
            self._answered = state.instance["metadata"]["uid"]
        return bool(self._answered == state.instance["metadata"]["uid"])

    async def _greets(self) -> bool:
        with suppress(OSError):
            async with asyncio.timeout(5):
                reader, writer = await asyncio.open_connection(self._host, self._port)
                with closing(writer):
                    return bool(await reader.readline())
        return False
