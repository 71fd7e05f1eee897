# Values for what a spec leaves out.
size: 1
memory_megabytes: 64
