from typing import Any

# Declared by the headers in csrc/core.
ffi: Any
lib: Any
