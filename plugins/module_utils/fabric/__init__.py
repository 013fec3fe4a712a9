"""The test under traffic. Its findings are those of the area `fabric`; docs/architecture.md has the layers."""
