"""first_command.py CLIENT_CONFIG [on] starts, reads a lease's name, and does `j ssh -- true` in that lease."""

import importlib
import sys

from jumpstarter.config.client import ClientConfigV1Alpha1
from jumpstarter_driver_ssh.client import SSHCommandRunOptions

for driver in ("network", "power", "pyserial", "vnc"):
    importlib.import_module(f"jumpstarter_driver_{driver}.client")
config = ClientConfigV1Alpha1.from_file(sys.argv[1])
print("started", flush=True)
with config.lease(lease_name=input()) as lease, lease.connect() as device:
    if "on" in sys.argv[2:]:
        device.power.on()
    result = device.ssh.run(SSHCommandRunOptions(), ["true"])
    print(result.stderr if result.return_code else "done", flush=True)
