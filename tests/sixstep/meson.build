unit_tests += {
  'sixstep/plan/test_box_plans': [],
  'sixstep/plan/test_damaged_plans': [],
  'sixstep/plan/test_index_set': [],
  'sixstep/plan/test_plan': [],
  'sixstep/plan/test_random_plans': [],
  'sixstep/run/test_scheduler': [],
}
