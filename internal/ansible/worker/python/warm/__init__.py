"""The fast path: Ansible as it is, with the work that every run repeats done once."""
