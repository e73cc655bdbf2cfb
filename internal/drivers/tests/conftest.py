import asyncio
import base64
import ssl
from pathlib import Path

import pytest
import trustme
import yaml
from aiohttp.test_utils import TestServer
from target import Target

from jumpset_drivers import console, flash, lease, login, power, trouble
from jumpset_drivers.cluster import Cluster, connections

CA = trustme.CA()


def encoded(blob):
    return base64.b64encode(blob.bytes()).decode()


async def until(holds):
    async with asyncio.timeout(60):
        while not holds():  # noqa: ASYNC110
            await asyncio.sleep(0.001)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    for module in (console, flash, lease, power):
        monkeypatch.setattr(module, "POLL", 0)
    monkeypatch.setattr(console, "SETTLE", 0)
    monkeypatch.setattr(login, "KNOCK", 0)
    monkeypatch.setattr(trouble, "PATIENCE", 0)


@pytest.fixture
async def target():
    target = Target()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    CA.issue_cert("127.0.0.1", "api.example.com").configure_cert(tls)
    CA.configure_trust(tls)
    tls.verify_mode = ssl.CERT_OPTIONAL
    server = TestServer(target.app)
    await server.start_server(ssl=tls)
    target.address, target.ca = f"127.0.0.1:{server.port}", CA.cert_pem.bytes().decode()
    yield target
    await connections(asyncio.get_running_loop()).close()
    await server.close()


@pytest.fixture
def configure(target, tmp_path):
    """Writes the kubeconfig, whose first entries are decoys."""

    def write(cluster=None, user=None):
        cluster = {"certificate-authority-data": encoded(CA.cert_pem)} if cluster is None else cluster
        config = {
            "current-context": "b",
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in "ab"],
            "clusters": [
                {"name": "a", "cluster": {}},
                {"name": "b", "cluster": {"server": f"https://{target.address}/k8s"} | cluster},
            ],
            "users": [{"name": "a", "user": {}}, {"name": "b", "user": user or {"token": "token"}}],
        }
        path = Path(tmp_path, "kubeconfig")
        path.write_text(yaml.safe_dump(config))
        return str(path)

    return write


@pytest.fixture
def machine(configure):
    return power.Machine(Cluster(configure(), "vms"), "vm")
