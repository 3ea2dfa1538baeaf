"""The Spack recipe. Spack's own names come from its package API."""

from spack.package import depends_on, license, variant, version  # type: ignore[import-not-found]
from spack_repo.builtin.build_systems.meson import MesonPackage  # type: ignore[import-not-found]


class Bigfft(MesonPackage):  # type: ignore[misc]
    """Distributed FFTs of the largest sizes. Build it from a checkout, with spack dev-build."""

    has_code = False
    license("GPL-2.0-or-later")
    version("1.1.0")

    variant("fftw_mpi", default=True, description="The FFTW-MPI baseline and the drop-in")
    variant("opencl", default=False, description="OpenCL accelerators")
    variant("clblast", default=False, when="+opencl", description="Native matrix products")
    variant("netpbm", default=False, description="Reading PGM images")
    variant("libarchive", default=True, description="Reading SigMF archives")
    variant("hdf5", default=True, description="HDF5 and netCDF-4 files")
    variant("fortran", default=True, description="The compiled Fortran modules")
    variant("plots", default=False, description="The figures of bigfft-study")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("meson@0.61:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.10:", type="run")  # for bigfft-study
    depends_on("py-matplotlib", type="run", when="+plots")
    depends_on("mpi@3.1:")
    depends_on("fftw@3.3.9: +openmp precision=double")
    depends_on("fftw +mpi precision=double,float", when="+fftw_mpi")
    depends_on("hwloc@2:")
    depends_on("jansson@2.13:")
    depends_on("opencl@1.2:", when="+opencl")
    depends_on("clblast", when="+clblast")
    depends_on("netpbm", when="+netpbm")
    depends_on("libarchive", when="+libarchive")
    depends_on("hdf5@1.10:", when="+hdf5")

    # The options for the tests and for the Python package stay off, since pip builds the latter.
    def meson_args(self) -> list[str]:
        return [
            f"-D{name}={'enabled' if self.spec.satisfies(f'+{name}') else 'disabled'}"
            for name in ("fftw_mpi", "opencl", "clblast", "netpbm", "libarchive", "hdf5", "fortran")
        ]
