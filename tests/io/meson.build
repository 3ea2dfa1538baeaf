command_tests += ['cli/test_files', 'cli/test_failures', 'cli/test_filter', 'python/test_formats']
