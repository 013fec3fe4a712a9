"""`python -m nodemend`."""

from nodemend.cli import main

main()
