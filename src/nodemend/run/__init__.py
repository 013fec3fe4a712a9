"""Run the playbooks, and follow what they do."""
