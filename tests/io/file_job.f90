! Makes every call of the module bigfft_file. test_programs.py provides x.raw and checks the outputs.
program file_job
    use mpi
    use bigfft_file
    implicit none
    type(c_ptr) :: job
    integer :: error, level

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, error)
    job = bigfft_job_create('x.raw  ', 'y.npy')
    call bigfft_job_set_dtype(job, 'int16 ')
    call bigfft_job_set_shape(job, 2, [6_c_int64_t, 10_c_int64_t])
    call bigfft_job_set_channel(job, 0_c_int64_t)
    call bigfft_job_set_verify(job, 'full')
    call bigfft_job_set_in_place_fallback(job, 0)
    call bigfft_job_set_signals(job, BIGFFT_CLEAN_UP)
    call bigfft_set_direction(bigfft_job_options(job), BIGFFT_INVERSE)
    if (bigfft_job_report(job) /= '') error stop
    if (bigfft_job_run(MPI_COMM_WORLD, job) /= BIGFFT_OK) error stop
    print '(a)', bigfft_job_report(job)
    call bigfft_job_destroy(job)

    if (bigfft_transform_file(MPI_COMM_WORLD, 'y.npy', 'back.npy') /= BIGFFT_OK) error stop
    if (bigfft_transform_file(MPI_COMM_WORLD, 'y.npy', ' ') /= BIGFFT_OK) error stop
    if (bigfft_transform_file(MPI_COMM_WORLD, 'gone.npy', '') /= BIGFFT_INVALID) error stop
    print '(a)', bigfft_error_message()

    job = bigfft_job_create('', '')
    call bigfft_job_add_input(job, 'y.npy ')
    call bigfft_job_add_input(job, 'back.npy')
    call bigfft_job_set_output_dir(job, 'powers ', 'raw')
    call bigfft_job_set_shape(job, 2, [8_c_int64_t, 9_c_int64_t])
    call bigfft_job_set_pad(job, 'zero ')
    call bigfft_job_set_power(job, 1)
    if (bigfft_job_run(MPI_COMM_WORLD, job) /= BIGFFT_OK) error stop
    call bigfft_job_destroy(job)
    call MPI_Finalize(error)
end program
