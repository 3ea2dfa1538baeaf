# Ordinary FFTW-MPI programs, which know nothing of bigfft.
fftw_programs = []
if fftw_real_bytes.contains(4)
  foreach precision, real_bytes : {'double': 8, 'single': 4}
    fftw_programs += executable(
      'fftw_run_problems_' + precision,
      'run_problems.c',
      c_args: '-DREAL_BYTES=@0@'.format(real_bytes),
      dependencies: [mpi, fftw_mpi, fftw],
    )
  endforeach
  fftw_programs += executable(
    'fftw_test_calls',
    'test_calls.c',
    c_args: test_flags,
    link_with: drop_in,
    dependencies: [cmocka, mpi, maths, openmp, fftw_mpi, fftw],
    include_directories: includes,
  )
  command_tests += ['fftw/test_programs', 'fftw/test_random_problems']
endif
