preloaded += ['cli/faults', 'cli/lost_bin', 'cli/serial_plan', 'cli/starve']
command_tests += [
  'cli/test_report',
  'cli/test_kinds',
  'cli/test_dimensions',
  'cli/test_verification',
  'cli/test_wisdom',
  'cli/test_from_fftw',
  'cli/test_surroundings',
  'cli/test_manual',
  'cli/test_many_cores',
  'cli/test_tuning',
  'cli/test_layouts',
  'cli/test_dry_run',
  'cli/test_ofdm',
  'fortran/test_example',
  'python/test_package',
]
