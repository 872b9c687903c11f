"""The engine: it runs a Python function that reads and replaces objects' arrays, compiled.

It knows nothing of layers, losses or optimisers, and with it switched off everything gives the
same numbers, only later. `calls.call` runs a function once, and `loop.Loop` over many items.
docs/architecture.md shows how the parts fit together.
"""
