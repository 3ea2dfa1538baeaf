project(
  'bigfft',
  'c',
  version: '1.0.0',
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
if fftw_mpi.found()
  add_project_arguments('-DBF_HAVE_FFTW_MPI', language: 'c')
endif
netpbm = cc.find_library('netpbm', has_headers: 'netpbm/pam.h', required: get_option('netpbm'))
if netpbm.found()
  add_project_arguments('-DBF_HAVE_NETPBM', language: 'c')
endif
libarchive = dependency('libarchive', required: get_option('libarchive'))
if libarchive.found()
  add_project_arguments('-DBF_HAVE_LIBARCHIVE', language: 'c')
endif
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

folders = ['core', 'cpu', 'accel', 'mpi', 'sixstep']
foreach folder : folders + ['src/api', 'src/common', 'src/io', 'src/job', 'src/cli']
  subdir(folder)
endforeach

# The library does not export this plumbing, so the command has a copy of its own.
support_sources = files('core/headroom.c', 'core/save.c', 'core/status.c', 'mpi/agree.c', 'mpi/link.c')

internals = static_library(
  'bigfft_internals',
  support_sources,
  core_sources,
  cpu_sources,
  accel_sources,
  mpi_sources,
  sixstep_sources,
  link_with: kernels,
  dependencies: library_dependencies,
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)

api = static_library(
  'bigfft_api',
  api_sources,
  link_with: internals,
  dependencies: library_dependencies,
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
)

jansson = dependency('jansson', version: '>=2.13')
file_dependencies = [jansson, netpbm, libarchive]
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
if get_option('python_package')
  subdir_done()
endif

libbigfft = shared_library(
  'bigfft',
  link_whole: [api, jobs],
  dependencies: [library_dependencies, file_dependencies],
  version: meson.project_version(),
  soversion: '0',  # no call has changed, so programs need no new link
  install: true,
)
bigfft = declare_dependency(
  link_with: libbigfft,
  include_directories: 'include',
  dependencies: [mpi, maths],
)
install_headers(
  'include/bigfft.f90',
  'include/bigfft.h',
  'include/bigfft_device.h',
  'include/bigfft_file.f90',
  'include/bigfft_file.h',
  'include/bigfft_machine.h',
)
import('pkgconfig').generate(
  name: 'bigfft',
  description: 'Distributed FFTs of the largest sizes; compile with mpicc',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-lbigfft'],
)

command = executable(
  'bigfft',
  support_sources,
  common_sources,
  front_sources,
  command_sources,
  dependencies: [bigfft, jansson],
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)

install_man('docs/bigfft.1')
install_data(
  'packaging/completion.bash',
  rename: 'bigfft',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)

examples = []
foreach name : ['tone', 'convolve', 'file_spectrum', 'ofdm']
  examples += executable(name, 'examples' / name + '.c', dependencies: bigfft)
endforeach

slurm_folder = get_option('prefix') / get_option('datadir') / 'bigfft'
install_subdir('slurm', install_dir: slurm_folder, exclude_directories: 'bigfft_study/__pycache__')
foreach name : ['bigfft-launch', 'bigfft-study']
  install_symlink(name, install_dir: get_option('bindir'), pointing_to: slurm_folder / 'slurm' / name)
endforeach

subdir('bench')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
