from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

KERNELS = "kernels/edge_gslsf_kernels"

setup(
    packages=[*find_packages(include=["edge_gslsf", "edge_gslsf.*"]), "edge_gslsf_kernels"],
    package_dir={"edge_gslsf_kernels": KERNELS},
    package_data={"": ["py.typed", "*.pyi", "*.html", "*.css", "*.csv", "*.toml"]},
    ext_modules=cythonize(
        Extension("edge_gslsf_kernels.lbfgs", [f"{KERNELS}/lbfgs.pyx"], extra_compile_args=["-O3"]),
        build_dir="build",
    ),
)
