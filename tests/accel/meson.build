unit_tests += {'accel/test_pci': [], 'accel/test_placement': []}
if opencl.found()
  unit_tests += {'accel/test_opencl': ['1', '2', '5', '12', '15', '19', '3s', '19s', '21mi', '200vi', '96di', '64vbs']}
  preloaded += 'cli/opencl_faults'
endif
command_tests += ['cli/test_accel', 'cli/test_matrix', 'cli/test_energy', 'cli/test_threads', 'cli/test_warnings']
