# What to run for each kind. `majordomo ansible add` adds an entry.
- group: cache.example.com
  version: v1alpha1
  kind: Memcached
  role: memcached
