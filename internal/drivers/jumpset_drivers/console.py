"""A VM's serial port."""

import asyncio
from collections.abc import AsyncGenerator
from http import HTTPStatus

import aiohttp

from .cluster import POLL, SUBRESOURCES, RefusedError
from .power import Machine

# KubeVirt's answers while there is no instance, one that does not run yet, one that has failed, and one whose guest
# has only just gone.
_NOT_YET = (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT, HTTPStatus.INTERNAL_SERVER_ERROR)

SETTLE = 5.0
"""Seconds for KubeVirt to report that a VM whose console has closed is no longer running."""


class Console:
    """Like a cable, it can be plugged in while the power is off, and stays in through a power cycle."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._socket: aiohttp.ClientWebSocketResponse | None = None
        self._connected = asyncio.Event()

    async def send(self, data: bytes) -> None:
        """Waits for the VM to run. Somebody must be reading the output."""
        while self._socket is None or self._socket.closed:
            self._connected.clear()
            await self._connected.wait()
        await self._socket.send_bytes(data)

    async def output(self) -> AsyncGenerator[bytes]:
        """Ends when somebody else takes the console, which has room for one."""
        cluster = self._machine.cluster
        path = cluster.path(SUBRESOURCES, "virtualmachineinstances", self._machine.name, "console")
        while True:
            try:
                async with cluster.socket(path) as socket:
                    self._socket = socket
                    self._connected.set()
                    boot = await self._boot()
                    async for message in socket:
                        if message.type == aiohttp.WSMsgType.BINARY:
                            yield message.data
            except RefusedError as refusal:
                if refusal.status not in _NOT_YET:
                    raise
                await asyncio.sleep(POLL)
                continue
            await asyncio.sleep(SETTLE)
            if boot and boot == await self._boot():
                return

    async def _boot(self) -> str:
        state = await self._machine.state()
        return state.instance["metadata"]["uid"] if state.instance and state.alive else ""
