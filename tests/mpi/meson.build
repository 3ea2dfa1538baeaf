unit_tests += {'mpi/test_message_queue': []}
