"""jumpset's drivers for a KubeVirt VM.

Only `exporter` imports Jumpstarter. The rest needs aiohttp and PyYAML, which Jumpstarter brings.
"""
