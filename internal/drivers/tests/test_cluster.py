import sys

import anyio
import pytest
from conftest import CA, encoded

from jumpset_drivers.cluster import SUBRESOURCES, DriverError

TRUSTED = {"certificate-authority-data": encoded(CA.cert_pem)}
CLIENT = CA.issue_cert("drivers")
CERTIFIED = {
    "client-certificate-data": encoded(CLIENT.cert_chain_pems[0]),
    "client-key-data": encoded(CLIENT.private_key_pem),
}


@pytest.mark.parametrize(
    ("cluster", "user"),
    [
        ({"insecure-skip-tls-verify": True}, None),
        (TRUSTED | {"tls-server-name": "api.example.com"}, None),
        (TRUSTED, CERTIFIED),
    ],
)
async def test_kubeconfigs_that_work(machine, configure, cluster, user):
    configure(cluster, user)
    assert (await machine.state()).vm["metadata"]["uid"] == "vm-uid"


@pytest.mark.parametrize("cluster", [{}, TRUSTED | {"tls-server-name": "other.example.com"}])
async def test_a_server_must_prove_itself(machine, configure, cluster):
    configure(cluster)
    with pytest.raises(DriverError, match=r"cannot reach the VM's cluster: .*CERTIFICATE_VERIFY_FAILED"):
        await machine.state()


async def test_a_rotated_token_reaches_a_running_lease(target, machine, configure):
    target.token = "second"
    with pytest.raises(DriverError, match=r"answers 401: Unauthorized; .*jumpset check"):
        await machine.on()
    configure(user={"token": "second"})
    await machine.on()
    assert target.phase == "Running"


async def test_requests_share_a_connection(target, machine):
    await machine.on()
    assert len(target.peers) == 1


async def test_no_request_follows_a_refused_socket_on_its_connection(target, machine):
    with pytest.raises(DriverError, match="answers 404"):
        async with machine.cluster.socket(machine.cluster.path(SUBRESOURCES, "virtualmachineinstances/vm/console")):
            pass
    await machine.state()
    assert len(target.peers) == 2


async def test_a_connection_does_not_outlast_its_credentials(machine, configure):
    configure(user=CERTIFIED)
    await machine.state()
    configure(user={"token": "wrong"})
    with pytest.raises(DriverError, match="answers 401"):
        await machine.state()


async def test_a_process_that_keeps_a_connection_exits_in_silence(machine):
    script = f"import asyncio; from jumpset_drivers.cluster import *; asyncio.run({machine.cluster!r}.find('none'))"
    assert (await anyio.run_process([sys.executable, "-B", "-c", script])).stderr == b""
