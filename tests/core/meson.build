unit_tests += {'core/test_boxes': [], 'core/test_core': []}
