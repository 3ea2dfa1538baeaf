api_tests += {
  'api/test_transform': [3, 1, 2, 4, 7],
  'api/test_devices': [3, 1, 2, 4],
  'api/test_convolution': [3, 1, 2, 5],
  'api/test_layouts': [4, 1, 3],
  'api/test_shapes': [3, 1, 2],
  'api/test_soi': [3, 1, 2, 7],
  'api/test_sweep': [2, 1, 6],
  'api/test_dimensions': [3, 1, 2, 4, 5, 6, 7],
  'api/test_solvers': [4, 1, 6],
  'api/test_baselines': [3, 1],
  'api/test_last_bin': [3],
  'api/test_malloc': [2, 3],
  'api/test_nodes': [6],
  'api/test_exchanges': [6],
  'api/test_contract': [3],
}
unit_tests += {'api/test_serial': []}
