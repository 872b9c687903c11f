"""Plumbing that every part shares: arrays, checks, advice in errors, threads and progress."""
