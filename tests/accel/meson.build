unit_tests += {'accel/test_pci': [], 'accel/test_placement': []}
if opencl.found()
  unit_tests += {'accel/test_opencl': ['1', '5', '11', '19', '3s', '19s', '21mi', '200vi', '96di', '64vbs', '286c', '105rs', '2100r', '34rmi']}
  preloaded += 'cli/opencl_faults'
endif
command_tests += ['cli/test_accel', 'cli/test_matrix', 'cli/test_energy', 'cli/test_threads', 'cli/test_warnings']
