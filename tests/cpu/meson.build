unit_tests += {'cpu/test_kernels': []}
