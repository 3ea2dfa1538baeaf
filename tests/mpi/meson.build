unit_tests += {'mpi/test_traffic': []}
