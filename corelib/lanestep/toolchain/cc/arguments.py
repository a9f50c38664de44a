"""Reads a hipcc, nvcc or g++ command line."""

import os
import re
import shlex
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from lanestep.errors import UnsupportedError, UsageError
from lanestep.text import read_text
from lanestep.toolchain.source import SUFFIXES, Language

Action = Literal["link", "compile", "preprocess", "dependencies", "archive", "device link", "shared"]

_LARGEST_RESPONSE_FILE = 1 << 24
_MOST_RESPONSE_FILES = 1000

# nvcc's long names, and other spellings of the same thing.
_SYNONYMS = {
    "--output-file": "-o",
    "--include-path": "-I",
    "--system-include": "-isystem",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--pre-include": "-include",
    "--library": "-l",
    "--library-path": "-L",
    "--compile": "-c",
    "--preprocess": "-E",
    "--debug": "-g",
    "--optimize": "-O",
    "--disable-warnings": "-w",
    "--std": "-std",
    "--x": "-x",
    "--compiler-options": "-Xcompiler",
    "-Xarch_host": "-Xcompiler",
    "--linker-options": "-Xlinker",
    "--options-file": "-optf",
    "--device-c": "-dc",
    "--device-w": "-c",
    "-dw": "-c",
    "--device-link": "-dlink",
    "--relocatable-device-code": "-rdc",
    "--lib": "-lib",
    "--emit-static-lib": "-lib",
    "--shared": "-shared",
    "--fmad": "-fmad",
    "--ftemplate-depth": "-ftemplate-depth",
    "--no-exceptions": "-fno-exceptions",
    "--generate-dependencies": "-M",
    "--generate-nonsystem-dependencies": "-MM",
    "--generate-dependencies-with-compile": "-MD",
    "--generate-nonsystem-dependencies-with-compile": "-MMD",
    "--generate-dependency-targets": "-MP",
    "--dependency-output": "-MF",
    "--dependency-target-name": "-MT",
    "-MQ": "-MT",
    "--default-stream": "-default-stream",
    "-fgpu-default-stream": "-default-stream",
}
_ACTIONS: dict[str, Action] = {
    "-c": "compile",
    "-dc": "compile",
    "-E": "preprocess",
    "-M": "dependencies",
    "-MM": "dependencies",
    "-lib": "archive",
    "-dlink": "device link",
    "-shared": "shared",
}
_LANGUAGES: dict[str, Language | None] = {
    "cu": "cuda",
    "cuda": "cuda",
    "hip": "hip",
    "c": "c",
    "c++": "c++",
    "none": None,
}
# Their value may be attached, as in -Idir.
_ATTACHED = (
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-MF",
    "-MT",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-x",
    "-o",
)

_WITH_VALUE = (
    *_ATTACHED,
    *(
        "-std",
        "-Xlinker",
        "-Xcompiler",
        "-Xclang",
        "-optf",
        "-rdc",
        "-fmad",
        "-ffp-contract",
        "-default-stream",
        "-ftemplate-depth",
    ),
)

# These choose or tune real GPU code, or name parts of a vendor's toolkit.
_IGNORED_WITH_VALUE = re.compile(
    r"--?(arch|gpu-architecture|code|gpu-code|gencode|generate-code|ccbin|compiler-bindir|Xptxas|ptxas-options"
    r"|Xnvlink|nvlink-options|Xcudafe|Xcicc|Xfatbin|maxrregcount|threads|t|cudart|cudadevrt|ftz|prec-div|prec-sqrt"
    r"|diag-suppress|diag-warn|diag-error|dopt|machine|keep-dir|split-compile|offload-arch|amdgpu-target"
    r"|cuda-gpu-arch|rocm-path|hip-path|cuda-path|mllvm|Xarch_device|Xoffload-linker|parallel-jobs"
    r"|m|gpu-max-threads-per-block|(rocm|hip)-device-lib(-path)?|hip-version|gcc-(toolchain|install-dir)"
    r"|offload-jobs|compress-mode|static-global-template-stub|device-entity-has-hidden-visibility"
    r"|ftemplate-backtrace-limit|target-directory|Xarchive|archive-options)"
)
_IGNORED = re.compile(
    r"--?(G|device-debug|lineinfo|generate-line-info|use.fast.math|expt-[\w-]+|extended-lambda|restrict|keep|v"
    r"|verbose|res-usage|resource-usage|forward-unknown-[\w-]+|extra-device-vectorization|allow-unsupported-compiler"
    r"|src-in-ptx|source-in-ptx|dlto|m64|pipe|hip-link|Wno-deprecated-gpu-targets|Werror|save-temps|link|rtlib"
    r"|unwindlib|stdlib|offload-compress|Rpass[\w-]*|m(no-)?(unsafe-fp-atomics|wavefrontsize64|cumode|xnack)"
    r"|mcode-object-version|f(no-)?(gpu|hip|cuda)-[\w-]+|ffast-math|funsafe-math-optimizations|ffinite-math-only"
    r"|flto|fno-fat-lto-objects|fopenmp-targets"
    r"|(no-)?(offload-new-driver|hipcc-func-supp|display-error-number|compress)|(no-)?err-no|use-local-env|nogpulib"
    r"|m(no-)?(amdgpu-[\w-]+|tgsplit|sram-ecc)|no-host-device-[\w-]+|W(ext-lambda|default-stream|missing-launch)[\w-]+)"
)
_NVCC_WARNING_KINDS = re.compile(
    r"all-warnings|cross-execution-space-call|reorder|default-stream-launch|ext-lambda.*"
)
# A program that really calls one of these is stopped earlier, by its header.
_VENDOR_LIBRARY = re.compile(
    r"cuda|cudart(_static)?|cudadevrt|culibos|amdhip64|hip_hcc|hsa-runtime64|nvToolsExt|roctx64|nvrtc|hiprtc|omp"
    r"|(cu|hip|roc)(blas|blas[Ll]t|fft|rand|sparse|solver)(_static)?"
)
_ONLY_NVCC = re.compile(r"--?(arch|gpu-architecture|gencode|generate-code|ccbin|Xcompiler|rdc|dc|lcudart)")
_FOR_THE_LINKER = re.compile(r"-(Wl,.*|static(-lib.*)?|rdynamic|(no-)?pie|s|fuse-ld=.*)")
_REFUSED = re.compile(
    r"--?(S|ptx|cubin|fatbin|genco|cuda|run|odir|output-directory|m32|hipstdpar|fsanitize|coverage|(cuda|offload)-device-only)"
)


@dataclass
class Invocation:
    """What a command line asks for."""

    action: Action = "link"
    output: str | None = None
    # Files and linker flags in their order; a source has its language, as far as the command line tells it.
    inputs: list[tuple[str, Language | None]] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    optimisation: str | None = None
    debug: bool = False
    openmp: bool = False
    for_nvcc: bool = False
    dependencies: Literal["all", "user"] | None = None
    dependency_file: str | None = None
    dependency_targets: list[str] = field(default_factory=list)
    phony_targets: bool = False


def parse(arguments: list[str]) -> Invocation:
    """Raises UsageError, or UnsupportedError for what only a real GPU's compiler can do."""
    return _Parser(arguments).parse()


class _Parser:
    def __init__(self, arguments: list[str]) -> None:
        self._rest = deque(arguments)
        self._result = Invocation()
        self._language: Language | None = None
        self._response_files = 0

    def parse(self) -> Invocation:
        while self._rest:
            argument = self._rest.popleft()
            if argument.startswith("@"):
                self._insert_file(argument[1:])
            elif argument.startswith("-"):
                self._option(argument)
            else:
                self._file(argument)
        return self._result

    def _file(self, name: str) -> None:
        suffix = os.path.splitext(name)[1]
        language = SUFFIXES.get(suffix)
        built = suffix in (".o", ".a", ".so") or ".so." in os.path.basename(name)
        # CMake says `-x c++` of every file that it takes for C++.
        if self._language and not built and not (self._language == "c++" and language in ("hip", "cuda")):
            language = self._language
        self._result.inputs.append((name, language))

    def _option(self, argument: str) -> None:
        name, equals, attached = argument.partition("=")
        name = _SYNONYMS.get(name, name)
        self._result.for_nvcc |= bool(_ONLY_NVCC.fullmatch(name))
        if name in _ACTIONS or name == "-fgpu-rdc":
            self._action(name)
        elif _REFUSED.fullmatch(name):
            raise UnsupportedError(f"`lanestep cc` does not support {argument}")
        elif _IGNORED_WITH_VALUE.fullmatch(name):
            self._value(name, attached if equals else None)
        elif _IGNORED.fullmatch(name):
            if name.endswith("Werror") and self._rest and _NVCC_WARNING_KINDS.match(self._rest[0]):
                self._rest.popleft()
        elif name in _WITH_VALUE or argument.startswith("--optimize"):
            self._option_with_value(name, self._value(name, attached if equals else None))
        elif prefix := next((prefix for prefix in _ATTACHED if name.startswith(prefix)), None):
            self._option_with_value(prefix, argument.removeprefix(prefix))
        else:
            self._plain_option(name, argument)

    def _value(self, name: str, attached: str | None) -> str:
        if attached is None and not self._rest:
            raise UsageError(f"{name} needs a value")
        return self._rest.popleft() if attached is None else attached

    def _action(self, name: str) -> None:
        result = self._result
        if name in ("-dc", "-fgpu-rdc"):
            result.flags.append("-fgpu-rdc")
        if name in ("-M", "-MM"):
            result.dependencies = "all" if name == "-M" else "user"
        # Flags shared by every step of a Makefile may say -shared beside -c, or -c beside -M.
        if name in _ACTIONS and (
            result.action in ("link", "shared") or name in ("-M", "-MM", "-E", "-dlink")
        ):
            result.action = _ACTIONS[name]

    def _option_with_value(self, name: str, value: str) -> None:
        result = self._result
        match name:
            case "-o":
                result.output = value
            case "-O":
                result.optimisation = f"-O{value}"
            case "-x" if value in _LANGUAGES:
                self._language = _LANGUAGES[value]
            case "-x":
                raise UsageError(f"-x {value}: the languages are {', '.join(_LANGUAGES)}")
            case "-std" | "-ftemplate-depth":
                result.flags.append(f"{name}={value}")
            case "-l" | "-L":
                if name == "-L" or not _VENDOR_LIBRARY.fullmatch(value):
                    result.inputs.append((name + value, None))
            case "-Xlinker":
                result.inputs.append((f"-Wl,{value}", None))
            case "-Xcompiler":
                pieces = re.split(r"\s+" if value.startswith("-Wl,") else r"[\s,]+", value.strip('"'))
                self._rest.extendleft(reversed([piece for piece in pieces if piece]))
            case "-optf":
                self._insert_file(value)
            case "-rdc":
                result.flags += ["-fgpu-rdc"] if value == "true" else []
            case "-fmad" | "-ffp-contract":
                result.flags.append(f"-ffp-contract={'off' if value in ('false', 'off') else 'on'}")
            case "-default-stream":
                macros = [f"-D{api}_API_PER_THREAD_DEFAULT_STREAM" for api in ("CUDA", "HIP")]
                result.flags += macros if value == "per-thread" else []
            case "-MF":
                result.dependency_file = value
            case "-MT":
                result.dependency_targets.append(value)
            case _:
                result.flags += [name, value]

    def _plain_option(self, name: str, argument: str) -> None:
        result = self._result
        if name in ("-MD", "-MMD"):
            result.dependencies = "all" if name == "-MD" else "user"
        elif name == "-MP":
            result.phony_targets = True
        elif name == "-fopenmp":
            result.openmp = True
        elif name.startswith("-O"):
            result.optimisation = name.replace("fast", "3")
        elif re.fullmatch(r"-g(gdb|dwarf.*|line-tables-only)?\d?", name):
            result.debug = name != "-g0"
        elif _FOR_THE_LINKER.fullmatch(argument):
            result.inputs.append((argument, None))
        else:
            result.flags.append(argument if "=" in argument else name)

    def _insert_file(self, path: str) -> None:
        self._response_files += 1
        if self._response_files > _MOST_RESPONSE_FILES:
            raise UsageError(
                f"{path}: more than {_MOST_RESPONSE_FILES} response files; does one name itself?"
            )
        try:
            self._rest.extendleft(reversed(shlex.split(read_text(path, _LARGEST_RESPONSE_FILE))))
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the options in {path}: {error}") from None
