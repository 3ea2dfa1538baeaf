! An FFTW-MPI program in Fortran. It transforms one cosine wave in each precision, and stops with an
! error unless the spectrum has that wave's peak and nothing else.
program waves
    use, intrinsic :: iso_c_binding
    use mpi
    implicit none
    include 'fftw3-mpi.f03'
    integer(c_intptr_t), parameter :: nx = 10, ny = 9, nz = 8
    real(c_double), parameter :: pi = acos(-1d0)
    integer(c_intptr_t) :: room, local_nz, z_start, local_ny, y_start
    integer :: status

    call mpi_init(status)
    call fftw_mpi_init()
    call fftwf_mpi_init()
    call real_doubles_transposed()
    call complex_singles()
    call mpi_finalize(status)

contains

    ! The wave has the wavenumbers (1, 2, 3).
    real(c_double) function phase(x, y, z)
        integer(c_intptr_t), intent(in) :: x, y, z
        phase = 2 * pi * (real(x - 1, c_double) / nx + 2d0 * (y - 1) / ny + 3d0 * (z - 1) / nz)
    end function

    subroutine real_doubles_transposed()
        type(c_ptr) :: memory, plan
        real(c_double), pointer :: samples(:, :, :)
        complex(c_double_complex), pointer :: bins(:, :, :)
        integer(c_intptr_t) :: x, y, z

        room = fftw_mpi_local_size_3d_transposed(nz, ny, nx / 2 + 1, mpi_comm_world, &
                                                 local_nz, z_start, local_ny, y_start)
        memory = fftw_alloc_complex(room)
        call c_f_pointer(memory, samples, [nx + 2, ny, local_nz])
        call c_f_pointer(memory, bins, [nx / 2 + 1, nz, local_ny])
        plan = fftw_mpi_plan_dft_r2c_3d(nz, ny, nx, samples, bins, mpi_comm_world, &
                                        ior(fftw_measure, fftw_mpi_transposed_out))
        samples(:nx, :, :) = reshape([(((cos(phase(x, y, z_start + z)), x = 1, nx), y = 1, ny), &
                                       z = 1, local_nz)], [nx, ny, local_nz])
        call fftw_mpi_execute_dft_r2c(plan, samples, bins)
        y = 3 - y_start
        if (y >= 1 .and. y <= local_ny) bins(2, 4, y) = bins(2, 4, y) - nx * ny * nz / 2
        if (any(abs(bins) > 1d-11)) error stop 'wrong spectrum in double precision'
        call fftw_destroy_plan(plan)
        call fftw_free(memory)
    end subroutine

    ! This plan goes through the legacy calls, as in programs that were partly modernised.
    subroutine complex_singles()
        type(c_ptr) :: plan
        complex(c_float_complex), allocatable :: samples(:), bins(:)
        integer(c_intptr_t) :: x, y, z, peak

        room = fftwf_mpi_local_size_3d(nz, ny, nx, mpi_comm_world, local_nz, z_start)
        allocate (samples(room), bins(room))
        plan = fftwf_mpi_plan_dft_3d(nz, ny, nx, samples, bins, mpi_comm_world, fftw_forward, &
                                     fftw_estimate)
        samples(:nx * ny * local_nz) = [(((exp(cmplx(0, phase(x, y, z_start + z), c_float)), &
                                           x = 1, nx), y = 1, ny), z = 1, local_nz)]
        call sfftw_execute(plan)
        peak = 2 + nx * (2 + ny * (3 - z_start))
        if (peak >= 1 .and. peak <= nx * ny * local_nz) bins(peak) = bins(peak) - nx * ny * nz
        if (any(abs(bins(:nx * ny * local_nz)) > 1e-3)) error stop 'wrong spectrum in single precision'
        call sfftw_destroy_plan(plan)
    end subroutine
end program
