! Calls every procedure of release 1.0's Fortran module, on two ranks. The oracle is the definition
! of the DFT.
program client
    use bigfft
    use mpi
    implicit none
    integer(c_int64_t), parameter :: n = 60, batch = 3, zero = 0
    real(c_double), parameter :: turn = 2*acos(-1.0_c_double)
    integer :: rank, level, ierror

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call a_real_batch_in_shares_of_its_own()
    call a_cyclic_inverse_of_singles_in_place()
    call a_refusal_names_its_cause()
    if (rank == 0) print '(a)', 'passed'
    call MPI_Finalize(ierror)

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print '(4a)', 'wrong: ', what, '; the latest error is: ', bigfft_error_message()
        error stop 1
    end subroutine

    real(c_double) function sample(at)
        integer(c_int64_t), intent(in) :: at
        sample = real(mod(at*at + 3*at, 17_c_int64_t), c_double)/8 - 1
    end function

    ! Bin k of the row of samples that starts at the index `first`.
    complex(c_double_complex) function bin(first, k, sign)
        integer(c_int64_t), intent(in) :: first, k
        integer(c_int), intent(in) :: sign
        integer(c_int64_t) :: j
        bin = sum([(sample(first + j)*exp(cmplx(0, sign*turn*mod(j*k, n)/n, c_double)), j=0, n - 1)])
    end function

    subroutine a_real_batch_in_shares_of_its_own()
        integer(c_int64_t), parameter :: bins = n/2 + 1
        type(c_ptr) :: options, plan, input, output
        real(c_double), pointer :: x(:)
        complex(c_double_complex), pointer :: y(:)
        integer(c_int64_t) :: i, at

        options = bigfft_options_create()
        call bigfft_set_direction(options, BIGFFT_FORWARD)
        call bigfft_set_precision(options, BIGFFT_DOUBLE)
        call bigfft_set_real(options, 1)
        call bigfft_set_batch(options, batch)
        call bigfft_set_scale(options, 0.5_c_double)
        call bigfft_set_share(options, BIGFFT_INPUT, (1 + rank)*n)
        call bigfft_set_share(options, BIGFFT_OUTPUT, (1 + rank)*bins)
        call bigfft_set_overwrite_input(options, 1)
        call bigfft_set_shared_memory(options, 0)
        call bigfft_set_threads(options, 1)
        call bigfft_set_planned_arrays(options, 2)
        call bigfft_set_algorithm(options, 'pipeline  ')
        call bigfft_set_tuning(options, 1)
        call bigfft_set_tuning_folder(options, '.')
        call bigfft_set_plan_time(options, 1.0_c_double)
        call check(bigfft_plan_create(MPI_COMM_WORLD, 1, [n], options, plan) == BIGFFT_OK, 'plan')
        call bigfft_options_destroy(options)
        call check(bigfft_plan_algorithm(plan) == 'pipeline', 'algorithm')
        call check(len(bigfft_plan_text(plan)) > 0, 'text')
        call check(bigfft_local_count(plan, BIGFFT_INPUT) == (1 + rank)*n, 'count')
        call check(bigfft_array_length(plan) >= (1 + rank)*bins, 'length')
        call check(bigfft_array_bytes(plan) == 16*bigfft_array_length(plan), 'bytes')
        call check(bigfft_workspace_bytes(plan) >= 0, 'workspace')

        call check(bigfft_alloc(plan, input) == BIGFFT_OK, 'input')
        call check(bigfft_alloc(plan, output) == BIGFFT_OK, 'output')
        call c_f_pointer(input, x, [(1 + rank)*n])
        call c_f_pointer(output, y, [(1 + rank)*bins])
        x = [(sample(rank*n + i), i=0, size(x) - 1)]
        call check(bigfft_execute(plan, input, output) == BIGFFT_OK, 'execution')
        do i = 0, size(y) - 1
            at = bigfft_global_index(plan, BIGFFT_OUTPUT, i)
            call check(at == rank*bins + i, 'index')
            call check(abs(y(i + 1) - bin(at/bins*n, mod(at, bins), -1)/2) < 1e-13_c_double, 'bin')
        end do
        call bigfft_free(plan, output)
        call bigfft_free(plan, input)
        call bigfft_plan_destroy(plan)
    end subroutine

    subroutine a_cyclic_inverse_of_singles_in_place()
        type(c_ptr) :: options, plan
        complex(c_float_complex), target :: x(n/2)
        integer(c_int64_t) :: i, step, local

        options = bigfft_options_create()
        call bigfft_set_direction(options, BIGFFT_INVERSE)
        call bigfft_set_precision(options, BIGFFT_SINGLE)
        call bigfft_set_in_place(options, 1)
        call bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_CYCLIC)
        call bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_BLOCK)
        call bigfft_set_tolerance(options, 1e-5_c_double)
        call bigfft_set_accel(options, 'auto')
        call bigfft_set_accel_length(options, BIGFFT_CHINA_ACCELERATOR)
        call bigfft_set_accel_kernel(options, 'stockham')
        call bigfft_set_accel_arithmetic(options, 'native')
        call bigfft_set_schedule(options, 'static')
        call bigfft_set_accel_share(options, 0.5_c_double)
        call check(bigfft_plan_create(MPI_COMM_WORLD, 1, [n], options, plan) == BIGFFT_OK, 'plan')
        call bigfft_options_destroy(options)
        call check(bigfft_index_run(plan, BIGFFT_INPUT, zero, step) == n/2, 'run')
        call check(step == 2, 'step')
        call check(bigfft_locate(plan, BIGFFT_INPUT, n - 1, local) == 1, 'holder')
        call check(local == n/2 - 1, 'position')

        x = [(cmplx(sample(2*i + rank), 0, c_float), i=0, n/2 - 1)]
        call check(bigfft_execute(plan, c_loc(x), c_loc(x)) == BIGFFT_OK, 'execution')
        call check(all(abs(x - [(bin(zero, rank*n/2 + i, 1), i=0, n/2 - 1)]) < 1e-5), 'inverse')
        call bigfft_plan_destroy(plan)
    end subroutine

    subroutine a_refusal_names_its_cause()
        type(c_ptr) :: options, plan

        options = bigfft_options_create()
        call bigfft_set_algorithm(options, 'abacus')
        call check(bigfft_plan_create(MPI_COMM_WORLD, 1, [n], options, plan) == BIGFFT_INVALID, 'status')
        call check(index(bigfft_error_message(), 'abacus') > 0, 'message')
        call bigfft_options_destroy(options)
    end subroutine
end program
