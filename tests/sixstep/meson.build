unit_tests += {
  'sixstep/test_damaged_plans': [],
  'sixstep/test_index_set': [],
  'sixstep/test_plan': [],
  'sixstep/test_random_plans': [],
  'sixstep/test_scheduler': [],
}
