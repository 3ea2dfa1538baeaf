unit_tests += {'sixstep/test_plan': [], 'sixstep/test_scheduler': []}
