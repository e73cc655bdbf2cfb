"""Requests to one namespace of the target cluster."""

import asyncio
import base64
import json
import re
import ssl
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

import aiohttp
import yaml

Object = dict[str, Any]
"""A Kubernetes object, as JSON has it."""

KUBEVIRT = "kubevirt.io/v1"
SUBRESOURCES = "subresources.kubevirt.io/v1"
CDI = "cdi.kubevirt.io/v1beta1"

POLL = 0.5
"""Seconds between two looks at something that is changing."""


class DriverError(Exception):
    """A failure whose text the lease holder reads. CDI's messages quote URLs, which may be signed."""

    def __init__(self, text: str) -> None:
        super().__init__(re.sub(r"(://)(?:[^\s/]*@)?([^\s?#]*)(?:[?#][^\s\"']*)?", r"\1\2", text))


class RefusedError(DriverError):
    """An answer of the API server that is no success."""

    def __init__(self, status: int, text: str) -> None:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            text += "; ask whoever runs the lab to run `jumpset check`"
        super().__init__(f"the VM's cluster answers {status}: {text}")
        self.status = status


def trusting(ca: str | None) -> ssl.SSLContext:
    """Returns TLS settings that trust a PEM bundle, or else the image's roots."""
    context = ssl.create_default_context(cadata=ca or None)
    # From 3.13 on, Python refuses some clusters' CAs that kubectl accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


@dataclass(frozen=True)
class Cluster:
    """Reads its kubeconfig for each request, so that a rotated token reaches a running lease."""

    kubeconfig: str
    namespace: str

    def path(self, api: str, *parts: str) -> str:
        root = "api" if api == "v1" else "apis"
        return "/".join([root, api, "namespaces", self.namespace, *parts])

    async def ask(self, method: str, path: str, body: Object | None = None) -> Object:
        answer: Object = json.loads(await self.fetch(method, path, body) or "{}")
        return answer

    async def fetch(self, method: str, path: str, body: Object | None = None) -> bytes:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        async with self._session() as (session, options):
            response = await session.request(method, path, json=body, headers={"Content-Type": kind}, **options)
            content = await response.read()
        if not response.ok:
            raise RefusedError(response.status, _message(content.decode(errors="replace")))
        return content

    async def find(self, path: str) -> Object | None:
        return await self._unless_gone("GET", path, None)

    async def delete(self, path: str, options: Object) -> None:
        await self._unless_gone("DELETE", path, options)

    async def _unless_gone(self, method: str, path: str, body: Object | None) -> Object | None:
        try:
            return await self.ask(method, path, body)
        except RefusedError as refusal:
            # A delete conflicts if a successor has the name.
            if refusal.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
                raise
        return None

    async def watch(self, path: str) -> AsyncGenerator[Object]:
        """Yields an object as it is, and after each change. It ends after a while, so that a lost connection shows."""
        kind, _, name = path.rpartition("/")
        query = {"watch": "true", "fieldSelector": "metadata.name=" + name, "timeoutSeconds": "20"}
        async with self._session() as (session, options), session.get(kind, params=query, **options) as response:
            if not response.ok:
                raise RefusedError(response.status, _message(await response.text(errors="replace")))
            async for line in response.content:
                event = json.loads(line)
                if event["type"] in ("ADDED", "MODIFIED"):
                    yield event["object"]

    @asynccontextmanager
    async def socket(self, path: str) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        # After refusing one, an API server hangs up unannounced, so the connection is not kept for a request.
        async with self._session(keep=False) as (session, options):
            try:
                socket = await session.ws_connect(path, protocols=["plain.kubevirt.io"], **options)
            except aiohttp.WSServerHandshakeError as error:
                raise RefusedError(error.status, f"it does not open {path}") from None
            async with socket:
                yield socket

    @asynccontextmanager
    async def _session(self, *, keep: bool = True) -> AsyncIterator[tuple[aiohttp.ClientSession, Object]]:
        cluster, user, tls = _current(self.kubeconfig)
        options = {"ssl": tls, "proxy": cluster.get("proxy-url"), "server_hostname": cluster.get("tls-server-name")}
        try:
            async with aiohttp.ClientSession(
                cluster["server"].rstrip("/") + "/",
                headers={"Authorization": f"Bearer {user['token']}"} if user.get("token") else None,
                connector=connections(asyncio.get_running_loop()) if keep else None,
                connector_owner=not keep,
                timeout=aiohttp.ClientTimeout(total=60),
                trust_env=True,
            ) as session:
                yield session, options
        except (aiohttp.ClientError, TimeoutError) as error:
            raise DriverError(f"cannot reach the VM's cluster: {str(error) or 'it does not answer'}") from None


class _Lifelong(aiohttp.TCPConnector):
    def __del__(self, *_: object, **__: object) -> None:
        """aiohttp would complain as the process exits, in the last lines of a log that should show why."""


@cache
def connections(loop: asyncio.AbstractEventLoop) -> aiohttp.TCPConnector:
    """Keeps each for the next request with the same TLS settings."""
    return _Lifelong(loop=loop)


def _current(kubeconfig: str) -> tuple[Object, Object, ssl.SSLContext]:
    """Returns the cluster and the user. The watcher has seen that they are there, with nothing in other files."""
    return _parse(Path(kubeconfig).read_bytes())


@lru_cache(maxsize=1)
def _parse(kubeconfig: bytes) -> tuple[Object, Object, ssl.SSLContext]:
    config = yaml.safe_load(kubeconfig)

    def named(kind: str, name: str) -> Object:
        entry: Object = next(entry[kind] for entry in config[kind + "s"] if entry["name"] == name)
        return entry

    context = named("context", config["current-context"])
    cluster, user = named("cluster", context["cluster"]), named("user", context["user"])
    return cluster, user, _tls(cluster, user)


def _tls(cluster: Object, user: Object) -> ssl.SSLContext:
    context = trusting(base64.b64decode(cluster.get("certificate-authority-data", "")).decode())
    if cluster.get("insecure-skip-tls-verify"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if "client-certificate-data" in user:
        with tempfile.NamedTemporaryFile(buffering=0) as chain:
            for key in ("client-certificate-data", "client-key-data"):
                chain.write(base64.b64decode(user[key]) + b"\n")
            context.load_cert_chain(chain.name)
    return context


def _message(text: str) -> str:
    try:
        return str(json.loads(text)["message"])
    except (ValueError, KeyError, TypeError):
        return text.strip()[:200]
