"""Write a node down as one document, which `node.captured.CapturedNode` can stand in for. See docs/captures.md."""
