"""A port of the guest's, or its VNC, brought to the pod's loopback through KubeVirt's API."""

import asyncio
import logging
import threading
from contextlib import closing, suppress
from functools import cache, partial

import aiohttp

from .cluster import SUBRESOURCES, DriverError
from .power import Machine

HOST = "127.0.0.2"
"""Not 127.0.0.1, where Jumpstarter's AdbServer starts and kills a server on the port that it is given."""

LINGER = 2.0
"""Seconds of silence from the guest that end a connection whose client has sent all it has."""

_log = logging.getLogger(__name__)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Has a thread of its own, since drivers may block on a tunnel."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def listen(machine: Machine, port: int) -> int:
    """Returns the port on HOST that leads to one of the guest's."""
    return listen_for(machine, f"portforward/{port}/tcp")


@cache
def listen_for(machine: Machine, subresource: str) -> int:
    serving = asyncio.start_server(partial(_relay, machine, subresource), HOST, 0)
    return int(asyncio.run_coroutine_threadsafe(serving, _loop()).result().sockets[0].getsockname()[1])


async def _relay(
    machine: Machine, subresource: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    cluster = machine.cluster
    path = cluster.path(SUBRESOURCES, "virtualmachineinstances", machine.name, subresource)
    with closing(writer):
        try:
            async with cluster.socket(path) as socket:
                await _copy(socket, reader, writer)
        except (DriverError, ConnectionError) as error:
            _log.warning("no connection to the guest: %s", error)


async def _copy(
    socket: aiohttp.ClientWebSocketResponse, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """A websocket cannot be closed in one direction, and KubeVirt drops one that is not being read."""
    sending = asyncio.create_task(_send(socket, reader))
    try:
        while True:
            finished = sending.done()
            try:
                message = await socket.receive(LINGER)
            except TimeoutError:
                if finished:
                    return
                continue
            if message.type != aiohttp.WSMsgType.BINARY:
                return
            writer.write(message.data)
            await writer.drain()
    finally:
        sending.cancel()


async def _send(socket: aiohttp.ClientWebSocketResponse, reader: asyncio.StreamReader) -> None:
    with suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            await socket.send_bytes(data)
