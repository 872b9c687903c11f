"""Exact nearest neighbours.

`classifier`, `vptree` and `selection` are the public faces. They search through an `index`, whose
`plan` picks the `tree`, the `screen` or the `gpu`. All three rank by `distances`, in a `heap`.
"""
