"""Waiting for a guest's SSH server, so that `j ssh` can follow `j power on` at once."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass

import anyio
from anyio.abc import AnyByteStream, ObjectStream, SocketStream

from .cluster import DriverError
from .power import Machine

BOOT = 600.0
"""Seconds that a guest may take to answer."""

KNOCK = 0.2
"""Seconds between two tries."""

KEPT = 2.0
"""Seconds for the client to take over the connection that was answered. With --direct it makes its own."""


@dataclass
class _Answered(ObjectStream[bytes]):
    """A connection whose greeting has been read, and is read again."""

    stream: SocketStream
    greeting: bytes

    async def receive(self) -> bytes:
        unread, self.greeting = self.greeting, b""
        return unread or await self.stream.receive()

    async def send(self, item: bytes) -> None:
        await self.stream.send(item)

    async def send_eof(self) -> None:
        await self.stream.send_eof()

    async def aclose(self) -> None:
        await self.stream.aclose()


class Server:
    def __init__(self, machine: Machine, host: str, port: int) -> None:
        self._machine, self._host, self._port = machine, host, port
        self._answered = ""
        """The instance that has. OpenSSH shuts out an address that keeps connecting without logging in."""
        self._kept: dict[asyncio.Task[None], _Answered] = {}
        """Connections for the next client, by the tasks that close them otherwise."""

    async def wait(self) -> None:
        try:
            async with asyncio.timeout(BOOT):
                while not await self._answers():  # noqa: ASYNC110
                    await asyncio.sleep(KNOCK)
        except TimeoutError:
            raise DriverError("the guest's SSH server does not answer; `j bootlog dump FILE` shows why") from None

    async def connect(self) -> AnyByteStream:
        if not self._kept:
            return await anyio.connect_tcp(self._host, self._port)
        closing, connection = self._kept.popitem()
        closing.cancel()
        return connection

    async def _answers(self) -> bool:
        state = await self._machine.state()
        if not (state.instance and state.alive):
            raise DriverError("the VM is off; run `j power on`")
        if self._answered != state.instance["metadata"]["uid"] and (connection := await self._knock()):
            self._answered = state.instance["metadata"]["uid"]
            self._keep(connection)
        return bool(self._answered == state.instance["metadata"]["uid"])

    async def _knock(self) -> _Answered | None:
        with suppress(OSError, anyio.EndOfStream, anyio.BrokenResourceError):
            async with asyncio.timeout(5), AsyncExitStack() as unanswered:
                stream = await unanswered.enter_async_context(await anyio.connect_tcp(self._host, self._port))
                greeting = await stream.receive()
                unanswered.pop_all()
                return _Answered(stream, greeting)
        return None

    def _keep(self, connection: _Answered) -> None:
        async def close_later() -> None:
            await asyncio.sleep(KEPT)
            await self._kept.pop(closing).aclose()

        closing = asyncio.create_task(close_later())
        self._kept[closing] = connection
