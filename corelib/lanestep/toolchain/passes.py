"""The command lines of the device pass and the host pass."""

import functools
import hashlib
import re
from collections.abc import Sequence

from lanestep.toolchain.compilation import Compilation, for_front_end
from lanestep.toolchain.paths import INCLUDE, zig_directory
from lanestep.toolchain.preamble import PreambleCompilation
from lanestep.toolchain.source import Source, Target
from lanestep.toolchain.system import system_compiler

_CUDA_MACROS = (
    "__CUDACC__=1",
    "__NVCC__=1",
    "__CUDACC_VER_MAJOR__=13",
    "__CUDACC_VER_MINOR__=0",
    "__CUDACC_VER_BUILD__=88",
    "__CUDACC_RELAXED_CONSTEXPR__=1",
    "__CUDACC_EXTENDED_LAMBDA__=1",
)
_HIP_MACROS = ("__HIP__", "__HIPCC__", "__HIP_DEVICE_COMPILE__", "__AMDGCN__", "__AMDGPU__", "__AMD__")
_CUDA_ARCH_ON_AMD = "90"

# Programs written for nvcc and g++ lean on these, which clang would refuse.
_LENIENT = (
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
    "-Wno-unused-command-line-argument",
    "-fno-strict-return",
)

# The front end's IR with nothing optimised, and nothing in it that lets an optimiser delete a bug.
_DEVICE = (
    *("--offload-device-only", "-S", "-emit-llvm", "-O2", "-g", "-fstandalone-debug"),
    *(
        "-fno-builtin-printf",
        "-fno-jump-tables",
        "-fno-stack-protector",
    ),
    *("-fno-finite-loops", "-fno-delete-null-pointer-checks", "-fno-strict-float-cast-overflow"),
    *("-fno-strict-aliasing", "-fno-optimize-sibling-calls"),
    *for_front_end("-disable-llvm-passes", "-no-enable-noundef-analysis"),
)

# Return addresses name the line of each runtime call, so no call may become a jump.
_HOST = ("-c", "-fPIC", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-gdwarf-4")
# nvcc leaves host code unoptimised, so working programs overflow ints and pun types.
FAST_HOST = ("-O2", "-fwrapv", "-fno-strict-aliasing", "-gline-tables-only")
DEBUGGABLE_HOST = ("-O0", "-g", "-fstandalone-debug")


def device_pass(source: Source, target: Target) -> Compilation:
    """Compiles a GPU source to the AMDGPU front end's IR."""
    macros = ["-D__LANESTEP_DEVICE_PASS__"]
    if source.language == "cuda":
        macros.append(f"-D__CUDA_ARCH__={_cuda_arch(target)}")
    if source.language == "cuda" or target.is_nvidia:
        family = target.processor[:-2].upper()
        macros += [f"-U__{target.processor}__", f"-U__{family}__"]
    # Contraction in the front end gives the same bits with and without optimisation.
    arguments = [
        *_gpu_options(source, target),
        *macros,
        "-ffp-contract=on",
        *source.flags,
        *_DEVICE,
        *target.options,
    ]
    if source.relocatable:  # Another unit may call a constructor by either of its names.
        arguments += for_front_end("-mno-constructor-aliases")
    return PreambleCompilation([*arguments, *_common(source)], source.cwd)


def host_pass(source: Source, target: Target, optimisation: Sequence[str]) -> Compilation:
    """Compiles any source to a host object. A GPU source's fat binary is just its tag."""
    if not source.has_device_code:
        return plain_pass(source, optimisation)
    fat_binary = for_front_end("-fcuda-include-gpubinary", "/dev/stdin")
    arguments = [*_gpu_options(source, target), "--offload-host-only", *fat_binary, *source.flags]
    if source.relocatable:
        suffix = int.from_bytes(
            hashlib.md5(source.tag.encode(), usedforsecurity=False).digest()[:8], "little"
        )
        arguments += [f'-D__LANESTEP_FAT_BINARY_HANDLE__="__hip_gpubin_handle_{suffix:x}"']
        arguments += ["-include", str(INCLUDE / "lanestep/relocatable.h")]
    arguments += [*optimisation, *_HOST, *_common(source)]
    # Relocatable code's options differ with every edit, so its preamble would never be used again.
    kind = Compilation if source.relocatable else PreambleCompilation
    return kind(arguments, source.cwd, stdin=source.tag.encode() + b"\0")


def plain_pass(source: Source, optimisation: Sequence[str]) -> Compilation:
    """Compiles C or C++ to an object. The flags of a build's C++ files reach its C files too."""
    if source.language == "c":
        options = ["-x", "c", *(flag for flag in source.flags if not re.match(r"-std=\w+\+\+", flag))]
    else:
        options = ["-x", "c++", "-std=gnu++17", *source.flags]
    return Compilation([*options, *optimisation, *_HOST, *_common(source)], source.cwd)


def _cuda_arch(target: Target) -> str:
    return (target.arch.removeprefix("sm_") if target.is_nvidia else _CUDA_ARCH_ON_AMD) + "0"


def _gpu_options(source: Source, target: Target) -> list[str]:
    defined = [f"__LANESTEP_WAVE_SIZE__={target.wave_size}", f"__LANESTEP_{source.language.upper()}__"]
    hidden: tuple[str, ...] = ()
    if target.is_nvidia:
        defined.append("__LANESTEP_NVIDIA__")
    if source.language == "cuda":
        defined += [*_CUDA_MACROS, f"__CUDA_ARCH_LIST__={_cuda_arch(target)}"]
        defined += ["__CUDACC_RDC__"] if source.relocatable else []
        hidden = _HIP_MACROS
    else:
        defined.append("__HIP_PLATFORM_AMD__=1")
        defined += [f"__AMDGCN_WAVEFRONT_SIZE{suffix}={target.wave_size}" for suffix in ("", "__")]
    return [
        *("-x", "hip", "-std=gnu++17", "-nogpulib", "-nogpuinc", f"--offload-arch={target.processor}"),
        f"-cuid={source.tag}",
        *(f"-D{macro}" for macro in defined),
        *(f"-U{macro}" for macro in hidden),
        *("-include", str(INCLUDE / "lanestep/prelude.h")),
    ]


def _common(source: Source) -> list[str]:
    return [*_system_options(source.language != "c"), *_LENIENT, source.name]


@functools.cache
def _system_options(cxx: bool) -> list[str]:
    """Our headers, then those of the g++ that will link, with clang's own in place of g++'s own."""
    system = system_compiler()
    folders = [
        INCLUDE,
        *(system.cxx_headers if cxx else []),
        zig_directory() / "lib/include",
        *system.c_headers,
    ]
    search = [part for folder in folders for part in ("-isystem", str(folder))]
    search += [part for folder in system.own_headers for part in ("-idirafter", folder)]
    return [f"--target={system.triple}", "-nostdinc", *search]
