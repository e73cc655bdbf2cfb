import asyncio

import pytest

from jumpset_drivers import login
from jumpset_drivers.cluster import DriverError


@pytest.fixture
async def sshd(machine):
    """Hangs up on its first two connections, as a tunnel to a booting guest does."""
    seen = []

    def greet(_reader, writer):
        seen.append(writer)
        writer.write(b"SSH-2.0\r\n" * (len(seen) > 2))
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        yield login.Server(machine, *server.sockets[0].getsockname()), seen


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


async def test_a_guest_that_never_answers_is_an_error(machine, sshd, monkeypatch):
    monkeypatch.setattr(login, "BOOT", 0)
    await machine.on()
    with pytest.raises(DriverError, match="j bootlog"):
        await sshd[0].wait()
