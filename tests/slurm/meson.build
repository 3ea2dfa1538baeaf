command_tests += ['slurm/test_jobs', 'slurm/test_launch', 'slurm/test_queue', 'slurm/test_study', 'slurm/test_study_outputs']
