"""The one home of numba's options, and a kernel cache that can only ever cost time.

numba's own cache fails at import when no folder is writable, raises on a damaged index and can
hand one process another's code. Here each compiled kernel is one checksummed file, named after
the sources, the CPU and the signature, and put in place by a rename.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use: serial, as Dask supplies the parallelism, and without the GIL."""
    return _compile(function)


def tight_kernel(function: F) -> F:
    """A kernel that allocates nothing, so that its loops count no array references."""
    return _compile(function, _nrt=False)


def inner_kernel(function: F) -> F:
    """A tight kernel that only other kernels call. With no way in from Python, it compiles fast."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def float_kernel(function: F) -> F:
    """A kernel whose sums the compiler may reorder, so that they vectorise."""
    return _compile(function, fastmath=True)


def _compile(function: F, **options: bool) -> F:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    # A variable that starts as a constant would otherwise get a compilation of its own.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, names: template(
        tuple(map(numba.types.unliteral, args)), names
    )
    # A user's function can change while the package's sources stay the same.
    if function.__module__.startswith(__package__) and function.__closure__ is None:
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


@functools.cache
def _source_digest(module: str) -> bytes:
    """Covers a kernel's own file and the kernel files that it imports, whose code it inlines."""
    source = Path(__file__).with_name(f"{module.rpartition('.')[2]}.py").read_bytes()
    imported = re.findall(rb"^from (dgraphon\.kernels\.\w+) import", source, re.MULTILINE)
    digests = (_source_digest(name.decode()) for name in imported)
    return hashlib.sha256(b"".join([source, *digests])).digest()


class _Cache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__name__

    def _path(self, signature: object, codegen: Any) -> Path:
        folder = os.environ.get("DGRAPHON_CACHE_DIR") or platformdirs.user_cache_dir("dgraphon")
        key = (_source_digest(self._module), numba.__version__, sys.version, signature)
        digest = hashlib.sha256(repr((key, codegen.magic_tuple())).encode()).hexdigest()
        return Path(folder, f"{self._name}-{digest[:32]}")

    def load_overload(self, signature: object, context: Any) -> Any:
        try:
            data = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(data[32:]).digest() != data[:32]:
            return None
        if b"NRT_" in data:
            rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(data[32:]))

    def save_overload(self, signature: object, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return
        data = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            path = self._path(signature, compiled.codegen)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = path.with_name(f"{uuid.uuid4().hex}.partial")
            partial.write_bytes(hashlib.sha256(data).digest() + data)
            partial.replace(path)
