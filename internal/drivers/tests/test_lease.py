import os
import signal

import pytest
from conftest import until

from jumpset_drivers.cluster import DriverError
from jumpset_drivers.lease import Sessions


@pytest.fixture
def signals(monkeypatch):
    sent = []
    monkeypatch.setattr(os, "kill", lambda _pid, number: sent.append(number))
    return sent


def registered(home, once):
    sessions = Sessions(home, once=once)
    sessions.open()
    assert not (home / ".leased").exists()
    sessions.close()
    return sessions


async def test_a_pod_serves_one_lease(tmp_path, signals):
    sessions = registered(tmp_path, once=True)
    assert signals == []
    sessions.open()
    assert signals == [signal.SIGHUP]
    sessions.close()
    with pytest.raises(DriverError, match="its VM is used"):
        sessions.open()
    assert signals == [signal.SIGHUP, signal.SIGTERM]


async def test_the_wrapper_can_tell_a_lease_from_none(tmp_path, signals):
    sessions = registered(tmp_path, once=False)
    for _ in range(2):
        sessions.open()
        assert (tmp_path / ".leased").exists()
        await until((tmp_path / ".pulse").exists)
        (tmp_path / ".pulse").unlink()
        sessions.close()
        assert not (tmp_path / ".leased").exists()
    assert signals == []
