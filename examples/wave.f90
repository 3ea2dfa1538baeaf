! The real 2-D transform of a plane wave, which has one bin. Build it with
!   mpif90 "$(pkg-config --variable=includedir bigfft)/bigfft.f90" wave.f90 $(pkg-config --libs bigfft)
program wave
    use bigfft
    use mpi
    implicit none
    integer(c_int64_t), parameter :: nx = 600, ny = 250, kx = 7, ky = 190, bins = nx/2 + 1
    real(c_double), parameter :: turn = 2*acos(-1.0_c_double)
    type(c_ptr) :: options, plan, input, output
    real(c_double), pointer :: field(:, :)
    complex(c_double_complex), pointer :: spectrum(:, :)
    integer(c_int64_t) :: i, j, first, rows
    real(c_double) :: error
    integer :: rank, level, ierror

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)

    options = bigfft_options_create()
    call bigfft_set_real(options, 1)
    call bigfft_set_scale(options, 2.0_c_double/(nx*ny))
    call require(bigfft_plan_create(MPI_COMM_WORLD, 2, [ny, nx], options, plan))
    call require(bigfft_alloc(plan, input))
    call require(bigfft_alloc(plan, output))

    ! This rank has the same values of y on both sides.
    first = bigfft_global_index(plan, BIGFFT_INPUT, 0_c_int64_t)/nx
    rows = bigfft_local_count(plan, BIGFFT_INPUT)/nx
    call c_f_pointer(input, field, [nx, rows])
    call c_f_pointer(output, spectrum, [bins, rows])
    do j = 0, rows - 1
        do i = 0, nx - 1
            field(i + 1, j + 1) = cos(turn*mod(kx*i, nx)/nx + turn*mod(ky*(first + j), ny)/ny)
        end do
    end do

    call require(bigfft_execute(plan, input, output))

    j = ky - first + 1
    if (j >= 1 .and. j <= rows) spectrum(kx + 1, j) = spectrum(kx + 1, j) - 1
    error = sum(abs(spectrum)**2)
    call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
    if (rank == 0) print '(a, es8.1)', 'the error is', sqrt(error)

    call bigfft_free(plan, output)
    call bigfft_free(plan, input)
    call bigfft_plan_destroy(plan)
    call bigfft_options_destroy(options)
    call MPI_Finalize(ierror)

contains

    ! Every rank gets the same status.
    subroutine require(status)
        integer(c_int), intent(in) :: status
        if (status == BIGFFT_OK) return
        if (rank == 0) print '(a)', bigfft_error_message()
        call MPI_Finalize(ierror)
        stop 1
    end subroutine
end program
