command_tests += [
  'compatibility/test_programs',
  'compatibility/test_interfaces',
  'compatibility/test_stored_files',
]
