from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

KERNELS = "kernels/edge_gslsf_kernels"

(optimiser,) = cythonize(
    Extension("edge_gslsf_kernels.lbfgs", [f"{KERNELS}/lbfgs.py"], extra_compile_args=["-O3"]),
    build_dir="build",
)
optimiser.optional = True  # without a C compiler, its source runs as Python

setup(
    packages=[*find_packages(include=["edge_gslsf", "edge_gslsf.*"]), "edge_gslsf_kernels"],
    package_dir={"edge_gslsf_kernels": KERNELS},
    package_data={"": ["py.typed", "*.html", "*.css", "*.csv", "*.toml", "static/*"]},
    include_package_data=False,
    ext_modules=[optimiser],
)
