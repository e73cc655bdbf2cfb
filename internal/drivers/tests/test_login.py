import asyncio
from contextlib import closing

import pytest
from conftest import until

from jumpset_drivers import login
from jumpset_drivers.cluster import DriverError


@pytest.fixture
async def sshd(machine, monkeypatch):
    """Hangs up on its first two connections, as a tunnel to a booting guest does. It echoes on the others."""
    monkeypatch.setattr(login, "KEPT", 0)
    seen = []

    async def greet(reader, writer):
        seen.append(writer)
        with closing(writer):
            if len(seen) > 2:
                writer.write(b"SSH-2.0\r\n")
                writer.write(await reader.read())

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        yield login.Server(machine, *server.sockets[0].getsockname()), seen
        await until(lambda: all(writer.is_closing() for writer in seen))


async def test_it_waits_once_for_each_boot(machine, sshd):
    server, seen = sshd
    await machine.on()
    await server.wait()
    await server.wait()
    assert len(seen) == 3
    await machine.off()
    with pytest.raises(DriverError, match="j power on"):
        await server.wait()
    await machine.on()
    await server.wait()
    assert len(seen) == 4


async def talk(server):
    async with await server.connect() as stream:
        await stream.send(b"hello")
        await stream.send_eof()
        return b"".join([item async for item in stream])


async def test_the_first_client_gets_the_connection_that_was_answered(machine, sshd, monkeypatch):
    monkeypatch.setattr(login, "KEPT", 600)
    server, seen = sshd
    await machine.on()
    await server.wait()
    assert (await talk(server), len(seen)) == (b"SSH-2.0\r\nhello", 3)
    assert (await talk(server), len(seen)) == (b"SSH-2.0\r\nhello", 4)


async def test_a_connection_that_nobody_takes_is_closed(machine, sshd):
    server, seen = sshd
    await machine.on()
    await server.wait()
    await until(seen[2].is_closing)
    assert (await talk(server), len(seen)) == (b"SSH-2.0\r\nhello", 4)


async def test_a_guest_that_never_answers_is_an_error(machine, sshd, monkeypatch):
    monkeypatch.setattr(login, "BOOT", 0)
    await machine.on()
    with pytest.raises(DriverError, match="j bootlog"):
        await sshd[0].wait()
