! Correlates a(x, y) = x + 10 y with a kernel of 2 x 2 points, through each of the module's calls for
! convolutions. It runs on 2 ranks, and stops with a code that numbers the failed check.
program convolution_calls
    use bigfft
    use mpi
    implicit none
    integer(c_int64_t), parameter :: nx = 5, ny = 8, two(2) = 2
    type(c_ptr) :: options, convolution
    real(c_double), target :: a(nx, ny/2), kernel(2), b(nx - 1, ny/2)
    integer(c_int64_t) :: start(2), count(2), i, j
    integer :: rank, level, ierror

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    options = bigfft_options_create()
    call bigfft_set_real(options, 1)
    call bigfft_set_convolution_mode(options, BIGFFT_VALID)
    call bigfft_set_correlate(options, 1)
    if (bigfft_convolution_create_serial(2, [ny, nx], two, options, convolution) /= BIGFFT_OK) stop 1
    if (bigfft_convolution_shape(convolution, BIGFFT_OUTPUT, count) /= 2) stop 2
    if (any(count /= [ny - 1, nx - 1])) stop 3
    call bigfft_convolution_destroy(convolution)

    if (bigfft_convolution_create(MPI_COMM_WORLD, 2, [ny, nx], two, options, convolution) /= BIGFFT_OK) stop 4
    if (bigfft_convolution_workspace_bytes(convolution) <= 0) stop 5
    if (index(bigfft_convolution_text(convolution), 'Inverse:') == 0) stop 6
    if (bigfft_convolution_box(convolution, BIGFFT_OUTPUT, start, count) /= 2) stop 7

    ! Each rank has one row of the kernel, which takes a(x + 1, y + 1) - a(x, y).
    kernel = [rank - 1, rank]
    a = reshape([((i + 10*(j + rank*ny/2), i=1, nx), j=1, ny/2)], shape(a))
    if (bigfft_convolution_set_kernel(convolution, c_loc(kernel)) /= BIGFFT_OK) stop 8
    if (bigfft_convolution_execute(convolution, c_loc(a), c_loc(b)) /= BIGFFT_OK) stop 9
    if (count(1) /= 4 - rank .or. .not. all(abs(b(:, :count(1)) - 11) < 1e-13_c_double)) stop 10

    call bigfft_convolution_destroy(convolution)
    call bigfft_options_destroy(options)
    call MPI_Finalize(ierror)
end program
