"""Puts a Gate into Jumpstarter's exporter. That has no place for one, so three of its methods are wrapped."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import anyio
import grpc
from anyio.abc import ObjectSendStream
from jumpstarter.exporter import Exporter
from jumpstarter_protocol import jumpstarter_pb2 as protocol

from .lease import Gate

_log = logging.getLogger(__name__)


class _Relay:
    """Takes the controller's statuses for the gate, and tells the exporter what the gate lets through."""

    def __init__(self, gate: Gate, *, once: bool) -> None:
        self._gate, self._once = gate, once
        self._heard = protocol.StatusResponse()
        self.registration: protocol.RegisterRequest | None = None
        self.lease = ""
        self.closed = asyncio.Event()

    async def withhold_devices(
        self, register: Callable[[protocol.RegisterRequest], Awaitable[object]], request: protocol.RegisterRequest
    ) -> object:
        """The controller assigns no lease to an exporter that has no devices."""
        self.registration = request
        return await register(protocol.RegisterRequest(labels=request.labels))

    async def run(self, exporter: Exporter, statuses: ObjectSendStream[protocol.StatusResponse]) -> None:
        self._exporter, self._statuses = exporter, statuses
        await self._gate.await_vm()
        await self._register(self.registration)
        await self._gate.serve(self)
        while not self._once:
            await self._gate.serve(self)
        # After any other exit, `jmp run` would start again.
        os.kill(os.getpid(), signal.SIGTERM)

    async def send(self, status: protocol.StatusResponse) -> None:
        self._heard = status
        self._gate.hear(status.lease_name if status.leased else "")

    async def begin(self, lease: str) -> None:
        status = self._heard
        if status.lease_name != lease:
            status = protocol.StatusResponse(leased=True, lease_name=lease, client_name="unknown")
        self.lease = lease
        self.closed.clear()
        await self._statuses.send(status)
        if self._once:
            await self._close_queue()

    async def end(self) -> None:
        await self._statuses.send(protocol.StatusResponse(leased=False))
        await self.closed.wait()

    async def _close_queue(self) -> None:
        try:
            await self._register(protocol.RegisterRequest(labels=self._exporter.labels))
        except grpc.RpcError as error:
            _log.warning("The queue stays open until the watcher closes it: %s", error)

    async def _register(self, request: protocol.RegisterRequest) -> None:
        async with self._exporter._controller_stub() as controller:
            await controller.Register(request, timeout=10)


def install(gate: Gate, *, once: bool) -> None:
    """Must come before the exporter registers."""
    relay = _Relay(gate, once=once)
    stub, stream, handle = Exporter._controller_stub, Exporter._retry_stream, Exporter.handle_lease

    @asynccontextmanager
    async def gated_stub(exporter: Exporter) -> AsyncIterator[object]:
        async with stub(exporter) as controller:
            if relay.registration is None:
                controller.Register = partial(relay.withhold_devices, controller.Register)
            yield controller

    async def gated_stream(exporter: Exporter, name: str, source: object, sink: Any) -> None:  # noqa: ANN401
        if name != "Status":
            await stream(exporter, name, source, sink)
            return
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(relay.run, exporter, sink)
            await stream(exporter, name, source, relay)

    async def gated_handle(exporter: Exporter, lease: str, *rest: object) -> None:
        if lease != relay.lease:
            raise RuntimeError("jumpset does not work with this version of Jumpstarter; use the default image")
        try:
            await handle(exporter, lease, *rest)
        finally:
            relay.closed.set()

    Exporter._controller_stub, Exporter._retry_stream, Exporter.handle_lease = gated_stub, gated_stream, gated_handle
