import sys

if any(argument.endswith("serve.py") for argument in sys.orig_argv):
    import ansible.release

    ansible.release.__version__ = "2.99.0"
