! Solves Poisson's equation, laplacian(u) = f, in a channel: x and y have the period 2 pi, and u is 0
! on walls at z = 0 and z = 1. The points lie at the centres of the cells between the walls, so z has
! a sine transform of type 2. The ranks hold pencils, in ordinary arrays.
!
!   mpif90 "$(pkg-config --variable=includedir bigfft)/bigfft.f90" poisson.f90 $(pkg-config --libs bigfft)
!   mpirun -n 6 ./a.out [ROWS COLUMNS]
!
! The arguments give the grid of ranks: 6 1 makes slabs, and 2 3 pencils.
program poisson
    use bigfft
    use mpi
    implicit none
    integer(c_int64_t), parameter :: nx = 40, ny = 36, nz = 25
    real(c_double), parameter :: pi = acos(-1.0_c_double)
    type(c_ptr) :: forward, inverse
    real(c_double), allocatable, target :: f(:, :, :), u(:, :, :)
    complex(c_double_complex), allocatable, target :: spectrum(:, :, :)
    real(c_double), allocatable :: exact(:, :, :), kx(:), ky(:), kz(:)
    integer(c_int64_t) :: start(3), count(3), i, j, k
    real(c_double) :: error
    integer :: rank, rows, columns, level, ierror

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    rows = argument(1)
    columns = argument(2)
    forward = plan_for(BIGFFT_FORWARD)
    inverse = plan_for(BIGFFT_INVERSE)

    ! This rank has every x, and a part of y and of z. Its arrays take global indices, from 0.
    if (bigfft_local_box(forward, BIGFFT_INPUT, start, count) /= 3) stop 1
    allocate (f(0:nx - 1, start(2):start(2) + count(2) - 1, start(1):start(1) + count(1) - 1))
    allocate (u, exact, mold=f)
    do k = start(1), start(1) + count(1) - 1
        do j = start(2), start(2) + count(2) - 1
            do i = 0, nx - 1
                call manufacture(2*pi*i/nx, 2*pi*j/ny, (k + 0.5_c_double)/nz, exact(i, j, k), f(i, j, k))
            end do
        end do
    end do

    ! The spectrum has every kz. The pencil layout stores it with y and z exchanged.
    kz = pi*wavenumbers(0)
    ky = wavenumbers(1)
    kx = wavenumbers(2)
    allocate (spectrum(size(kx), size(kz), size(ky)))

    call require(bigfft_execute(forward, c_loc(f), c_loc(spectrum)))
    do j = 1, size(ky)
        do k = 1, size(kz)
            spectrum(:, k, j) = -spectrum(:, k, j)/(kx**2 + ky(j)**2 + kz(k)**2)
        end do
    end do
    call require(bigfft_execute(inverse, c_loc(spectrum), c_loc(u)))
    u = u/bigfft_round_trip_factor(forward)

    error = sum((u - exact)**2)/(nx*ny*nz)
    call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
    call bigfft_plan_grid(forward, rows, columns)
    if (rank == 0) print '(a, i0, a, i0, a, es8.1)', 'on ', rows, ' x ', columns, &
        ' ranks, the RMS error is', sqrt(error)

    call bigfft_plan_destroy(inverse)
    call bigfft_plan_destroy(forward)
    call MPI_Finalize(ierror)

contains

    ! A missing argument counts as 0, which leaves the grid to the planner.
    integer function argument(place)
        integer, intent(in) :: place
        character(16) :: text
        argument = 0
        call get_command_argument(place, text)
        if (text /= '') read (text, *) argument
    end function

    ! Shapes and kinds list the slowest dimension first, which is z.
    type(c_ptr) function plan_for(direction) result(plan)
        integer(c_int), intent(in) :: direction
        type(c_ptr) :: options
        options = bigfft_options_create()
        call bigfft_set_direction(options, direction)
        call bigfft_set_real(options, 1)
        call bigfft_set_kinds(options, 3, [BIGFFT_DST2, BIGFFT_DFT, BIGFFT_DFT])
        call bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_PENCIL)
        call bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_PENCIL)
        call bigfft_set_grid(options, rows, columns)
        call require(bigfft_plan_create(MPI_COMM_WORLD, 3, [nz, ny, nx], options, plan))
        call bigfft_options_destroy(options)
    end function

    ! This rank's wavenumbers: whole waves in a period of x or y, and half waves between the walls.
    function wavenumbers(dimension) result(numbers)
        integer(c_int), intent(in) :: dimension
        real(c_double), allocatable :: numbers(:)
        real(c_double) :: room(max(nx, ny, nz))
        integer(c_int64_t) :: length
        length = bigfft_local_wavenumbers(forward, dimension, room)
        numbers = room(:length)
    end function

    ! A smooth solution that is 0 on the walls and has every mode, and its Laplacian.
    subroutine manufacture(x, y, z, solution, laplacian)
        real(c_double), intent(in) :: x, y, z
        real(c_double), intent(out) :: solution, laplacian
        solution = exp(sin(x) + cos(y) + cos(pi*z))*sin(pi*z)
        laplacian = solution*(cos(x)**2 - sin(x) + sin(y)**2 - cos(y) &
                              + pi**2*(sin(pi*z)**2 - 3*cos(pi*z) - 1))
    end subroutine

    ! Every rank gets the same status.
    subroutine require(status)
        integer(c_int), intent(in) :: status
        if (status == BIGFFT_OK) return
        if (rank == 0) print '(a)', bigfft_error_message()
        call MPI_Finalize(ierror)
        stop 1
    end subroutine
end program
