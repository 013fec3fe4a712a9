"""The nodemend command: everything that runs on the controller."""
