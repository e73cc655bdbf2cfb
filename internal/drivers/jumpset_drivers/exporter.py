"""The driver classes that an exporter's config names. Each names a client class that comes with Jumpstarter."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import anyio
import yaml
from anyio.abc import AnyByteStream, ObjectStream, SocketStream
from jumpstarter.common.importlib import import_class
from jumpstarter.driver import Driver, export, exportstream

from . import adb, console, control, evidence, flash, lease, lock, login, power, tunnel
from .cluster import Object


@dataclass(kw_only=True)
class _OfMachine(Driver):
    kubeconfig: str
    namespace: str
    vm_name: str

    @property
    def _machine(self) -> power.Machine:
        return power.machine(self.kubeconfig, self.namespace, self.vm_name)


class Power(_OfMachine):
    @classmethod
    def client(cls) -> str:
        return "jumpstarter_driver_power.client.PowerClient"

    @export
    async def on(self) -> None:
        await self._machine.on()

    @export
    async def off(self) -> None:
        await self._machine.off()

    @export
    async def read(self) -> AsyncGenerator[dict[str, float]]:
        runs = await self._machine.runs()
        yield {"voltage": 5.0 * runs, "current": 1.0 * runs}


@dataclass
class _Cable(ObjectStream[bytes]):
    port: console.Console
    output: AsyncIterator[bytes]

    async def send(self, item: bytes) -> None:
        await self.port.send(item)

    async def receive(self) -> bytes:
        try:
            return await anext(self.output)
        except StopAsyncIteration:
            raise anyio.EndOfStream from None

    async def send_eof(self) -> None:
        """The guest's output goes on after the last input."""

    async def aclose(self) -> None:
        """Whoever made the output closes it."""


class Console(_OfMachine):
    @classmethod
    def client(cls) -> str:
        return "jumpstarter_driver_pyserial.client.PySerialClient"

    @exportstream
    @asynccontextmanager
    async def connect(self) -> AsyncIterator[_Cable]:
        # Once the stream is open, a client is not told why it ends.
        await self._machine.state()
        port = console.Console(self._machine)
        async with aclosing(port.output()) as output:
            yield _Cable(port, output)


@dataclass(kw_only=True)
class Storage(_OfMachine):
    upload_proxy_url: str = ""
    upload_proxy_ca: str = ""

    @classmethod
    def client(cls) -> str:
        return "jumpstarter.client.flasher.FlasherClient"

    @export
    async def flash(self, source: Object, target: str | None = None) -> None:
        if "url" in source:
            disk = await flash.disk(self._machine, target or "root")
            await disk.download(source["url"])
            return
        # A refusal must close the file's stream too, or the client may hang as it exits.
        async with self.resource(source) as image:
            disk = await flash.disk(self._machine, target or "root")
            await disk.upload(image, flash.Proxy(self.upload_proxy_url, self.upload_proxy_ca))


@dataclass(kw_only=True)
class Adbd(Driver):
    host: str
    port: int

    @classmethod
    def client(cls) -> str:
        return "jumpstarter_driver_adb.client.AdbClient"

    @cached_property
    def _server(self) -> adb.Server:
        return adb.server(self.host, self.port)

    @exportstream
    @asynccontextmanager
    async def connect(self) -> AsyncIterator[SocketStream]:
        await asyncio.to_thread(self._server.attach)
        async with await anyio.connect_tcp("127.0.0.1", self._server.port) as stream:
            yield stream

    @export
    def start_server(self) -> int:
        self._server.attach()
        return self._server.port

    @export
    def kill_server(self) -> int:
        self._server.run("kill-server")
        return self._server.port

    @export
    def list_devices(self) -> str:
        self._server.attach()
        return self._server.run("devices", "-l")

    def close(self) -> None:
        if "_server" in vars(self):
            self.kill_server()
        super().close()


_TCP = "jumpstarter_driver_network.driver.TcpNetwork"


def _reaching(driver: str, host: str, port: int, **arguments: object) -> Driver:
    if driver == _TCP:
        # The pod's loopback address is of no use to a client.
        arguments["enable_address"] = host != tunnel.HOST
    return import_class(driver, [], unsafe=True)(host=host, port=port, **arguments)


def tunnelled(
    *,
    kubeconfig: str,
    namespace: str,
    vm_name: str,
    port: int,
    driver: str,
    arguments: Object | None = None,
    **common: object,
) -> Driver:
    """Stands for a class in the config, and makes any driver that takes a host and a port."""
    local = tunnel.listen(power.machine(kubeconfig, namespace, vm_name), port)
    return _reaching(driver, tunnel.HOST, local, **(arguments or {}), **common)


def vnc(*, kubeconfig: str, namespace: str, vm_name: str, **common: object) -> Driver:
    """Stands for a class too."""
    local = tunnel.listen_for(power.machine(kubeconfig, namespace, vm_name), "vnc")
    return _reaching(_TCP, tunnel.HOST, local, **common)


@dataclass(kw_only=True)
class Ssh(_OfMachine):
    host: str
    port: int
    user: str
    identity_file: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.children["tcp"] = _reaching(_TCP, self.host, self.port)
        self.children["tcp"].connect = self._connect
        self._identity = Path(self.identity_file).read_text()
        self._server = login.Server(self._machine, self.host, self.port)

    @classmethod
    def client(cls) -> str:
        return "jumpstarter_driver_ssh.client.SSHWrapperClient"

    @export
    def get_default_username(self) -> str:
        return self.user

    @export
    def get_ssh_command(self) -> str:
        """Each clean VM has new host keys, and the lease's own connection leads to it."""
        return "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR -o IdentitiesOnly=yes"

    @export
    async def get_ssh_identity(self) -> str:
        """The client asks for this each time, just before it connects."""
        await self._server.wait()
        return self._identity

    @exportstream
    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[AnyByteStream]:
        async with await self._server.connect() as stream:
            yield stream


class _Evidence(_OfMachine):
    """The flasher's is the one stock client that saves a file."""

    @classmethod
    def client(cls) -> str:
        return "jumpstarter.client.flasher.FlasherClient"

    async def _save(self, read: Callable[[power.Machine], Awaitable[bytes]], file: Object) -> None:
        async with self.resource(file) as stream:
            content = await read(self._machine)
            # gRPC takes at most 4 MiB in one message.
            for start in range(0, len(content), 1 << 20):
                await stream.send(content[start : start + (1 << 20)])


class BootLog(_Evidence):
    """The serial port's output since power-on: dump FILE"""

    @export
    async def dump(self, file: Object, _target: str | None = None) -> None:
        await self._save(evidence.boot_log, file)


class Screenshot(_Evidence):
    """The screen, as a PNG: dump FILE"""

    @export
    async def dump(self, file: Object, _target: str | None = None) -> None:
        await self._save(evidence.screenshot, file)


@cache
def _install_gate(exporter_config: str, machine: power.Machine) -> None:
    config = yaml.safe_load(Path(exporter_config).read_bytes())
    gate = lease.Gate(lock.Lock(machine.cluster, machine.name), Path.home(), machine.flashing)
    control.install(gate, once=config["exitOnLeaseEnd"])


@dataclass(kw_only=True)
class Lease(_OfMachine):
    """Has no commands. Jumpstarter resets every driver for each session, of which the first only registers it."""

    exporter_config: str

    @classmethod
    def client(cls) -> str:
        return "jumpstarter.client.DriverClient"

    def reset(self) -> None:
        _install_gate(self.exporter_config, self._machine)
