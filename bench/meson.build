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
