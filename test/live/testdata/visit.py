"""visit.py CLIENT_CONFIG SELECTOR WORD: one lease through the Python API, which never retries."""

import sys
import time

from jumpstarter.config.client import ClientConfigV1Alpha1

config_file, selector, word = sys.argv[1:]
with ClientConfigV1Alpha1.from_file(config_file).lease(selector=selector) as lease, lease.connect() as device:
    device.power.on()
    while not any(reading.voltage for reading in device.power.read()):
        time.sleep(0.5)
    time.sleep(1)
    with device.ssh.stream() as stream:
        stream.send(word.encode() + b"\n")
        print(stream.receive().decode(), end="")
