import asyncio

import pytest
from conftest import until

from jumpset_drivers import tunnel


async def dial(machine, port):
    return await asyncio.open_connection(tunnel.HOST, tunnel.listen(machine, port))


async def test_it_carries_much_in_both_directions_until_the_guest_hangs_up(machine):
    await machine.on()
    reader, writer = await dial(machine, 7)
    writer.write(b"a" * 3_000_000 + b".")
    assert await reader.read() == b"A" * 3_000_000 + b"."
    writer.close()


async def test_a_silent_connection_lasts_until_its_client_has_finished(target, machine, monkeypatch):
    monkeypatch.setattr(tunnel, "LINGER", 0.01)
    await machine.on()
    reader, writer = await dial(machine, 7)
    await asyncio.sleep(0.1)
    writer.write(b"late")
    assert await reader.readexactly(4) == b"LATE"
    writer.close()
    await until(lambda: target.tunnels == 0)


async def test_a_client_that_has_sent_all_it_has_still_gets_the_answer(machine):
    await machine.on()
    reader, writer = await dial(machine, 7)
    writer.write(b"question.")
    writer.write_eof()
    assert await reader.read() == b"QUESTION."
    writer.close()


@pytest.mark.parametrize(("runs", "port", "status"), [(False, 7, "404"), (True, 8, "500")])
async def test_a_guest_that_does_not_answer_ends_the_connection(machine, caplog, runs, port, status):
    if runs:
        await machine.on()
    reader, writer = await dial(machine, port)
    assert await reader.read() == b""
    assert f"the VM's cluster answers {status}" in caplog.text
    writer.close()
