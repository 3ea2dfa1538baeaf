command_tests += ['cli/test_files', 'cli/test_failures', 'cli/test_filter', 'python/test_formats']
api_tests += {'io/test_job': [2, 1, 7]}
command_tests += ['io/test_outputs', 'io/test_programs']
if libarchive.found()
  command_tests += ['io/test_archives']
endif
