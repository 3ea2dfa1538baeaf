command_tests += ['slurm/test_jobs', 'slurm/test_study']
