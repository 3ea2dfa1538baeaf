# Built on request, as `meson compile -C build bench/kernels`, where the peers are installed.
clfft = dependency('clFFT', required: false)
if opencl.found() and clfft.found() and cc.has_header('vkFFT.h')
  executable(
    'kernels',
    'kernels.c',
    link_with: internals,
    dependencies: [clfft, library_dependencies],
    include_directories: includes,
    build_by_default: false,
  )
endif

executable('alltoall', 'alltoall.c', dependencies: mpi)
executable(
  'dealias',
  'dealias.c',
  link_with: api,
  dependencies: library_dependencies,
  include_directories: includes,
)
executable(
  'devices',
  'devices.c',
  link_with: libbigfft,
  dependencies: library_dependencies,
  include_directories: includes,
)

if fftw_mpi.found()
  executable('fftw_program', 'fftw_program.c', dependencies: [mpi, maths, fftw_mpi, fftw], include_directories: includes)
endif

# The GPU bundle's own programs.
bundle_programs = [
  executable(
    'cufft',
    'cufft.c',
    'cuda_loader.c',
    '../core/headroom.c',
    dependencies: [dl, jansson, maths, openmp],
    include_directories: includes,
  ),
  executable(
    'report',
    'bundle/report.c',
    'bundle/summary.c',
    '../core/save.c',
    dependencies: jansson,
    include_directories: includes,
  ),
]

# Built on request too, as bench/matrix and bench/butterflies.
long_fftw = dependency('fftw3l', required: false)
if long_fftw.found() and clblast.found()
  executable(
    'matrix',
    'matrix.c',
    link_with: internals,
    dependencies: [long_fftw, library_dependencies],
    include_directories: includes,
    build_by_default: false,
  )
endif
if long_fftw.found() and host_machine.cpu_family() == 'x86_64'
  has_avx512 = cc.get_define('__AVX512F__', args: '-march=native') != ''
  executable(
    'butterflies',
    'butterflies.c',
    c_args: [
      '-march=native',
      '-ffp-contract=off',
      '-DBF_REAL_BYTES=8',
      '-DBF_VECTOR_BYTES=@0@'.format(has_avx512 ? 64 : 32),
    ],
    link_with: internals,
    dependencies: [long_fftw, library_dependencies],
    include_directories: includes,
    build_by_default: false,
  )
endif
