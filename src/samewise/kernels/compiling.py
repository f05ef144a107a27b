"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, event

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _sources() -> bytes:
    """A digest of all the kernels, since each holds a copy of those that it calls."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).digest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A file for each signature. One that cannot be read or written only costs a compilation.

    Numba's own cache numbers its files in an index, so two runs at once can swap their code.
    """

    def _file(self, signature: Any, codegen: Any) -> str:
        key = repr((signature, codegen.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK))
        return f"{self._impl.filename_base}.{sha256(key.encode()).hexdigest()[:16]}.nbc"

    def _stamp(self, signature: Any) -> Any:
        return signature, _sources(), self._impl.locator.get_source_stamp()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own would first set up the compiler, which takes longer than a small job.
        try:
            stamp, code = self._cache_file._load_data(self._file(signature, context.codegen()))
        except Exception:  # Unpickling a damaged file can raise anything.
            return None
        return self._impl.rebuild(context, code) if stamp == self._stamp(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            content = self._stamp(signature), self._impl.reduce(compiled)
            with suppress(OSError):
                self._impl.locator.ensure_cache_path()
                self._cache_file._save_data(self._file(signature, compiled.codegen), content)


def kernel(function: F) -> F:
    """Compile a loop on first use and keep it on disk.

    Kernels allocate nothing: callers pass in the output and any scratch space. That lets Numba
    drop reference counts, which otherwise cost more than comparing two names does.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    # With no folder to write in, the kernel is compiled on each run.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inlined(function: F) -> F:
    """A kernel that is copied into its callers, as passing arrays costs a fifth of a comparison."""
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled


def when_compiling(tell: Callable[[], None]) -> None:
    """Call `tell` whenever a kernel was not found on disk and has to be compiled."""
    methods = {"on_start": lambda _self, _event: tell(), "on_end": lambda _self, _event: None}
    event.register("numba:compile", type("Listener", (event.Listener,), methods)())


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _popcount(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = _popcount


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_context: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        fields = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(fields.strides, 0))
        address = builder.gep(builder.bitcast(fields.data, cgutils.voidptr_t), [offset])
        # For reading, into every level of the cache, as data.
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]
        types = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], types)
        builder.call(call, [address, *hints])

    return numba.void(array, numba.int64), emit


# Starts to fetch a row from memory, for use `AHEAD` steps later. The row need not exist.
prefetch: Callable[[Any, Any], None] = _prefetch
AHEAD = 32
