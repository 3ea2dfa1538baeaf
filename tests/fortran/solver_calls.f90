! Passes arguments through each of the module's calls for solvers that the examples do not use. Two
! interleaved fields a(field, x, y) with ghost cells go into a spectrum b(field, y, x) of fewer modes.
! It runs on 2 ranks, and stops with a code that numbers the failed check.
program solver_calls
    use bigfft
    use mpi
    implicit none
    integer(c_int64_t), parameter :: nx = 9, ny = 6
    real(c_double), parameter :: turn = 2*acos(-1.0_c_double)
    type(c_ptr) :: options, plan
    real(c_double), target :: a(2, -1:nx + 1, 0:3)
    complex(c_double_complex), target :: b(2, 0:1, 0:3)
    complex(c_double_complex) :: expected(2, 0:1, 0:3)
    integer(c_int64_t) :: strides(2), i, j
    integer :: rank, rows, columns, level, ierror

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    options = bigfft_options_create()
    call bigfft_set_real(options, 1)
    call bigfft_set_padded_rows(options, 1)
    call bigfft_set_fields(options, 2, 1)
    call bigfft_set_modes(options, 2, [4_c_int64_t, 6_c_int64_t])
    call bigfft_set_grid(options, 2, 1)
    call bigfft_set_ghost_cells(options, BIGFFT_INPUT, 2, [0_c_int64_t, 1_c_int64_t], &
                                [1_c_int64_t, 1_c_int64_t])
    call bigfft_set_memory_order(options, BIGFFT_OUTPUT, 2, [1, 0])
    if (bigfft_plan_create(MPI_COMM_WORLD, 2, [ny, nx], options, plan) /= BIGFFT_OK) stop 1

    ! A row has a ghost cell on each side, and one element of padding.
    if (bigfft_local_strides(plan, BIGFFT_INPUT, strides) /= 1) stop 2
    if (any(strides /= [2*(nx + 3), 2_c_int64_t])) stop 3
    if (bigfft_local_offset(plan, BIGFFT_INPUT, 0_c_int64_t) /= 2) stop 4
    call bigfft_plan_grid(plan, rows, columns)
    if (rows /= 2 .or. columns /= 1) stop 5

    a = 1e30_c_double
    do j = 0, 2
        do i = 0, nx - 1
            a(1, i, j) = cos(turn*2*i/nx + turn*(3*rank + j)/ny)
            a(2, i, j) = cos(turn*3*i/nx - turn*(3*rank + j)/ny) + cos(turn*4*i/nx)
        end do
    end do
    if (bigfft_execute(plan, c_loc(a), c_loc(b)) /= BIGFFT_OK) stop 6

    ! Rank 0 has the wavenumbers 0 and 1 of y, and rank 1 has -2 and -1. That of 4 in x is dropped.
    expected = 0
    expected(rank + 1, 1, rank + 2) = bigfft_round_trip_factor(plan)/2
    if (.not. all(abs(b - expected) < 1e-13_c_double)) stop 7

    call bigfft_plan_destroy(plan)
    call bigfft_options_destroy(options)
    call MPI_Finalize(ierror)
end program
