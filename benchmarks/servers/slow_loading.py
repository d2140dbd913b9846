"""`ensemblist`, where loading a version keeps the interpreter to itself for eight seconds."""

import ctypes

from ensemblist.cli.root import main
from ensemblist.version import Version

# At import, so that it also holds in the workers. Calls through PyDLL do not release the GIL.
Version.warm = lambda _: ctypes.PyDLL(None).sleep(8)

if __name__ == "__main__":
    main()
