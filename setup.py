"""What pyproject.toml cannot say: the C core, and the three source roots."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext


class BuildSideBySide(build_ext):
    """Compiles the core's files in parallel, and only those that changed."""

    def build_extension(self, ext):
        compile_files = self.compiler.compile

        def compile_one(source, options):
            (target,) = self.compiler.object_filenames([source], output_dir=options["output_dir"])
            inputs = [Path(path) for path in (source, *ext.depends)]
            # Headers in a subfolder of the core concern only that folder and the cffi module.
            if Path(source).name.startswith("lanes_"):
                inputs = [path for path in inputs if path.parent.name in ("core", "generated")]
            built = Path(target).stat().st_mtime if Path(target).exists() and not self.force else 0
            if any(path.stat().st_mtime >= built for path in inputs):
                compile_files([source], **options)
            return target

        def compile_all(sources, **options):
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return list(pool.map(lambda source: compile_one(source, options), sources))

        self.compiler.compile = compile_all
        super().build_extension(ext)


setup(
    packages=[*find_packages("corelib"), *find_packages("tui"), "lanestep.csrc"],
    package_dir={"lanestep": "corelib/lanestep", "lanestep_tui": "tui/lanestep_tui", "lanestep.csrc": "csrc"},
    cffi_modules=["csrc/build_core.py:ffi"],
    cmdclass={"build_ext": BuildSideBySide},
)
