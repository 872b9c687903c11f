"""The default models for tables: a few small networks, on features that outliers cannot harm."""
