preloaded += ['cli/faults', 'cli/starve']
command_tests += [
  'cli/test_report',
  'cli/test_kinds',
  'cli/test_surroundings',
  'cli/test_manual',
  'cli/test_tuning',
  'cli/test_layouts',
  'cli/test_dry_run',
  'fortran/test_example',
  'python/test_package',
]
