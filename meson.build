project(
  'bigfft',
  'c',
  version: '1.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'optimization=2', 'debug=true', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DBF_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=fast',
  '-Wshadow',
  language: 'c',
)
includes = include_directories('.', 'include')

# The compiler wrapper on the path decides which MPI is used, as it does with cluster modules.
# Meson's own search understands Open MPI's only, but all of them know -show.
mpi_compile = []
mpi_link = []
if not cc.has_function('MPI_Init')
  foreach word : run_command('mpicc', '-show', check: true).stdout().replace('"', '').split()
    if word.startswith('-I') or word.startswith('-D')
      mpi_compile += word
    elif word.startswith('-') or mpi_link.length() > 0
      mpi_link += word
    endif
  endforeach
endif
mpi = declare_dependency(compile_args: mpi_compile, link_args: mpi_link)
openmp = dependency('openmp')
maths = cc.find_library('m')
dl = cc.find_library('dl', required: false)
fftw = [cc.find_library('fftw3_omp'), dependency('fftw3', version: '>=3.3.9')]
fftw_mpi = cc.find_library('fftw3_mpi', required: get_option('fftw_mpi'))
fftw_real_bytes = [8]
if fftw_mpi.found()
  add_project_arguments('-DBF_HAVE_FFTW_MPI', language: 'c')
  # Only that baseline uses FFTW's libraries for single precision.
  fftwf = [
    cc.find_library('fftw3f_mpi', required: false),
    cc.find_library('fftw3f_omp', required: false),
    dependency('fftw3f', version: '>=3.3.9', required: false),
  ]
  if fftwf[0].found() and fftwf[1].found() and fftwf[2].found()
    add_project_arguments('-DBF_HAVE_FFTWF_MPI', language: 'c')
    fftw += fftwf
    fftw_real_bytes += 4
  endif
endif
netpbm = cc.find_library('netpbm', has_headers: 'netpbm/pam.h', required: get_option('netpbm'))
if netpbm.found()
  add_project_arguments('-DBF_HAVE_NETPBM', language: 'c')
endif
libarchive = dependency('libarchive', required: get_option('libarchive'))
if libarchive.found()
  add_project_arguments('-DBF_HAVE_LIBARCHIVE', language: 'c')
endif
# Either kind of libhdf5 will do. Debian's serial one comes first, since it suits every MPI.
hdf5 = dependency('hdf5-serial', 'hdf5', version: '>=1.10', required: get_option('hdf5'))
hwloc = dependency('hwloc', version: '>=2.0')
library_dependencies = [mpi, openmp, maths, dl, fftw_mpi, fftw, hwloc]

opencl = dependency('OpenCL', required: get_option('opencl'))
if opencl.found()
  add_project_arguments('-DCL_TARGET_OPENCL_VERSION=120', language: 'c')
  library_dependencies += opencl
endif
clblast = dependency('clblast', required: get_option('clblast').disable_auto_if(not opencl.found()))
if clblast.found()
  add_project_arguments('-DBF_HAVE_CLBLAST', language: 'c')
  library_dependencies += clblast
endif

# One kernel source, for each instruction set (vector bytes, flags) and precision (real bytes).
instruction_sets = {'portable': [16, []]}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': [32, ['-mavx2', '-mfma']], 'avx512': [64, ['-mavx512f', '-mfma']]}
endif
kernels = []
foreach name, instruction_set : instruction_sets
  foreach precision, real_bytes : {'double': 8, 'single': 4}
    variant = '@0@_@1@'.format(name, precision)
    kernels += static_library(
      'bf_' + variant,
      'cpu/lines_tmpl.c',
      'cpu/real_split_tmpl.c',
      'cpu/segments_tmpl.c',
      'cpu/tile_tmpl.c',
      c_args: instruction_set[1] + [
        '-DBF_VARIANT=' + variant,
        '-DBF_VECTOR_BYTES=@0@'.format(instruction_set[0]),
        '-DBF_REAL_BYTES=@0@'.format(real_bytes),
      ],
      include_directories: includes,
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach

# The baselines' calls into FFTW are compiled for each precision too.
fftw_calls = []
foreach real_bytes : fftw_real_bytes
  fftw_calls += static_library(
    'bf_fftw_@0@'.format(real_bytes),
    'sixstep/baseline/fftw_library_tmpl.c',
    c_args: '-DBF_REAL_BYTES=@0@'.format(real_bytes),
    dependencies: [mpi, fftw_mpi, fftw],
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

folders = ['core', 'cpu', 'accel', 'mpi', 'sixstep']
folders += ['src/api', 'src/convolution', 'src/common', 'src/io', 'src/job', 'src/cli']
foreach folder : folders
  subdir(folder)
endforeach

# The library does not export this plumbing, so the command has a copy of its own.
support_sources = files(
  'core/factors.c',
  'core/headroom.c',
  'core/save.c',
  'core/status.c',
  'mpi/agree.c',
  'mpi/link.c',
)

internals = static_library(
  'bigfft_internals',
  support_sources,
  core_sources,
  cpu_sources,
  accel_sources,
  mpi_sources,
  sixstep_sources,
  link_with: [kernels, fftw_calls],
  dependencies: library_dependencies,
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)

api = static_library(
  'bigfft_api',
  api_sources,
  convolution_sources,
  link_with: internals,
  dependencies: library_dependencies,
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)

jansson = dependency('jansson', version: '>=2.13')
file_dependencies = [jansson, netpbm, libarchive, hdf5]
jobs = static_library(
  'bigfft_jobs',
  common_sources,
  io_sources,
  job_sources,
  dependencies: [library_dependencies, file_dependencies],
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)

subdir('python/bigfft')

# A wheel reaches its environment's prefix only through datadir, and holds no symbolic links. Its
# libraries stay out of lib/, which pip install --target drops.
wheel = get_option('python_package')
library_folder = wheel ? get_option('datadir') / 'libexec/bigfft' : get_option('libdir')

# Where the prefix is the parent of bindir, the commands find it by a relative path, so that the
# installation can be moved.
movable = not (
  get_option('bindir').contains('/')
  or import('fs').is_symlink(get_option('prefix') / get_option('bindir'))
)
prefix_from_commands = movable ? '..' : get_option('prefix')

libbigfft = shared_library(
  'bigfft',
  link_whole: [api, jobs],
  dependencies: [library_dependencies, file_dependencies],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'src/api/exports.map',
  link_depends: 'src/api/exports.map',
  soversion: '0',  # no call has changed, so programs need no new link
  kwargs: wheel ? {} : {'version': meson.project_version()},
  install: true,
  install_dir: library_folder,
)
bigfft = declare_dependency(
  link_with: libbigfft,
  include_directories: 'include',
  dependencies: [mpi, maths],
)
drop_in = []
if fftw_mpi.found()
  subdir('src/fftw')
  # The real FFTW must be loaded with it, even if the linker sees no call to one of its libraries.
  drop_in = shared_library(
    'bigfft_fftw3',
    drop_in_sources,
    link_whole: drop_in_parts,
    dependencies: [bigfft, drop_in_dependencies],
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_asneeded=false'],
    link_args: wheel ? ['-Wl,-rpath,$ORIGIN'] : [],
    kwargs: wheel ? {} : {'version': meson.project_version(), 'soversion': '0'},
    install: true,
    install_dir: library_folder,
    install_rpath: '$ORIGIN',
  )
endif

command = executable(
  'bigfft',
  support_sources,
  common_sources,
  front_sources,
  command_sources,
  dependencies: [bigfft, jansson],
  # meson-python packs the binaries as they were linked, so a wheel cannot rely on install_rpath.
  link_args: wheel ? ['-Wl,-rpath,$ORIGIN/../libexec/bigfft'] : [],
  install: true,
  install_rpath: wheel ? '' : '$ORIGIN' / prefix_from_commands / library_folder,
)

subdir('packaging')
if wheel
  subdir_done()
endif

examples = []
foreach name : ['tone', 'convolve', 'file_spectrum', 'ofdm', 'taylor_green']
  examples += executable(name, 'examples' / name + '.c', dependencies: bigfft)
endforeach
# Only MPI's wrapper knows where its Fortran module is. A wrapper may lack its compiler, so this
# example is built only for the tests, or by `ninja poisson`.
mpif90 = find_program('mpif90', required: false)
if mpif90.found() and has_fortran and get_option('b_sanitize') == 'none'
  examples += custom_target(
    'poisson',
    input: ['examples/poisson.f90', libbigfft_fortran, libbigfft],
    output: 'poisson',
    command: [
      mpif90,
      '-O2',
      '-I' + built_modules,
      '@INPUT@',
      '-Wl,-rpath,' + meson.project_build_root(),
      '-o',
      '@OUTPUT@',
    ],
  )
endif

subdir('bench')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
