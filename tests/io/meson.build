command_tests += ['cli/test_files', 'cli/test_failures', 'cli/test_filter', 'python/test_formats']
unit_tests += {'io/test_division': []}
api_tests += {'io/test_job': [2, 1, 7], 'io/test_padded_ranges': [3]}
command_tests += ['io/test_outputs', 'io/test_programs', 'io/test_padding', 'io/test_many_files']
command_tests += ['cli/test_convolve']
if libarchive.found()
  command_tests += ['io/test_archives']
endif

command_tests += ['io/test_out_of_core', 'io/test_resuming']
preloaded += ['io/disk_faults']
if hdf5.found()
  command_tests += ['io/test_hdf5_input', 'io/test_hdf5_output', 'io/test_netcdf']
endif
