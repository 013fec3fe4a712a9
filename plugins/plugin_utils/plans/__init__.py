"""Saved plans: what a dry run showed, and whether a host still needs just that."""
