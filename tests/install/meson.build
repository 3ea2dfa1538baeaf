command_tests += ['install/test_prefix', 'install/test_python_command']
