"""An adb server beside the exporter. `j adb` speaks to a server, and a guest has only a daemon."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from itertools import count

_ports = count(15037)


@dataclass(frozen=True)
class Server:
    port: int
    device: str
    """The guest's adbd, as host:port."""

    def run(self, *arguments: str) -> str:
        """Starts the server if need be. Failures show in the device's state, to the lease holder's own adb."""
        return subprocess.run(
            ["adb", "-P", str(self.port), *arguments],
            capture_output=True,
            check=False,
            text=True,
            timeout=60,
            # It would otherwise look for devices on the pod's network.
            env=os.environ | {"ADB_MDNS": "0"},
        ).stdout

    def attach(self) -> None:
        """The server keeps a dead connection to a guest that has been switched off."""
        if self.run("-s", self.device, "get-state").strip() != "device":
            self.run("disconnect", self.device)
            self.run("connect", self.device)


@cache
def server(host: str, port: int) -> Server:
    return Server(next(_ports), f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
