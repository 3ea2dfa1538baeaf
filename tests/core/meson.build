unit_tests += {'core/test_binding': [], 'core/test_boxes': [], 'core/test_core': [], 'core/test_wire': []}
