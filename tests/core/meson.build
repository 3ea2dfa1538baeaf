unit_tests += {'core/test_core': []}
