---
# There is nothing to write. The remedies of this area start or restart a service, and the maintenance role does
# that once, after the files of every area are in place.
[]
