command_tests += ['cli/test_files', 'cli/test_failures', 'cli/test_filter', 'python/test_formats']
command_tests += ['io/test_outputs']
if libarchive.found()
  command_tests += ['io/test_archives']
endif
