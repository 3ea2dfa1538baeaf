! bigfft for Fortran 2003; bigfft.h describes each call. Use the installed module, or with another
! compiler than the one that built it, compile this file with the program.
! Callbacks, devices of one's own, predictions and the reports of an execution are in C only.
!
! A communicator is an integer, as `use mpi` has it, or comm%mpi_val from mpi_f08. Options, plans
! and arrays are C pointers: c_loc and c_f_pointer convert arrays. Indices count from 0, and a shape
! lists the slowest dimension first, so the array a(nx, ny) has the shape [ny, nx].
!
! SPDX-License-Identifier: GPL-2.0-or-later
module bigfft
    use, intrinsic :: iso_c_binding
    implicit none
    private :: string_at

    integer(c_int), parameter :: BIGFFT_OK = 0, BIGFFT_INVALID = 1, BIGFFT_UNSUPPORTED = 2
    integer(c_int), parameter :: BIGFFT_NO_MEMORY = 3, BIGFFT_FAILED = 4
    integer(c_int), parameter :: BIGFFT_FORWARD = -1, BIGFFT_INVERSE = 1
    integer(c_int), parameter :: BIGFFT_INPUT = 0, BIGFFT_OUTPUT = 1, BIGFFT_KERNEL = 2
    integer(c_int), parameter :: BIGFFT_DOUBLE = 0, BIGFFT_SINGLE = 1
    integer(c_int), parameter :: BIGFFT_BLOCK = 0, BIGFFT_CYCLIC = 1, BIGFFT_TRANSPOSED = 2
    integer(c_int), parameter :: BIGFFT_PENCIL = 3
    integer(c_int), parameter :: BIGFFT_DFT = 0
    integer(c_int), parameter :: BIGFFT_DCT1 = 1, BIGFFT_DCT2 = 2, BIGFFT_DCT3 = 3, BIGFFT_DCT4 = 4
    integer(c_int), parameter :: BIGFFT_DST1 = 5, BIGFFT_DST2 = 6, BIGFFT_DST3 = 7, BIGFFT_DST4 = 8
    integer(c_int), parameter :: BIGFFT_R2HC = 9, BIGFFT_HC2R = 10, BIGFFT_DHT = 11
    integer(c_int), parameter :: BIGFFT_NO_TRANSFORM = 12
    integer(c_int), parameter :: BIGFFT_FULL = 0, BIGFFT_SAME = 1, BIGFFT_VALID = 2
    integer(c_int), parameter :: BIGFFT_CIRCULAR = 3
    integer(c_int64_t), parameter :: BIGFFT_CHINA_ACCELERATOR = -1

    interface
        integer(c_int64_t) function bigfft_next_fast_length(length) bind(c)
            import
            integer(c_int64_t), value :: length
        end function

        type(c_ptr) function bigfft_options_create() bind(c)
            import
        end function

        subroutine bigfft_options_destroy(options) bind(c)
            import
            type(c_ptr), value :: options
        end subroutine

        subroutine bigfft_set_direction(options, direction) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: direction
        end subroutine

        subroutine bigfft_set_precision(options, precision) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: precision
        end subroutine

        subroutine bigfft_set_real(options, is_real) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: is_real
        end subroutine

        subroutine bigfft_set_padded_rows(options, padded) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: padded
        end subroutine

        subroutine bigfft_set_batch(options, count) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int64_t), value :: count
        end subroutine

        subroutine bigfft_set_scale(options, scale) bind(c)
            import
            type(c_ptr), value :: options
            real(c_double), value :: scale
        end subroutine

        subroutine bigfft_set_in_place(options, in_place) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: in_place
        end subroutine

        subroutine bigfft_set_overwrite_input(options, may_overwrite) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: may_overwrite
        end subroutine

        subroutine bigfft_set_layout(options, side, layout) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: side, layout
        end subroutine

        subroutine bigfft_set_grid(options, rows, columns) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: rows, columns
        end subroutine

        subroutine bigfft_set_share(options, side, count) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: side
            integer(c_int64_t), value :: count
        end subroutine

        ! Axes are numbered as in C: from 0, and from the one that varies slowest.
        subroutine bigfft_set_axes(options, count, axes) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: count
            integer(c_int), intent(in) :: axes(*)
        end subroutine

        subroutine bigfft_set_kinds(options, count, kinds) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: count
            integer(c_int), intent(in) :: kinds(*)
        end subroutine

        subroutine bigfft_set_fields(options, count, interleaved) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: count, interleaved
        end subroutine

        subroutine bigfft_set_modes(options, dimensions, modes) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: dimensions
            integer(c_int64_t), intent(in) :: modes(*)
        end subroutine

        subroutine bigfft_set_box(options, side, dimensions, start, count) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: side, dimensions
            integer(c_int64_t), intent(in) :: start(*), count(*)
        end subroutine

        ! With the shape reversed, the order [0, 1, 2] is that of an ordinary array a(nx, ny, nz).
        subroutine bigfft_set_memory_order(options, side, dimensions, order) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: side, dimensions
            integer(c_int), intent(in) :: order(*)
        end subroutine

        subroutine bigfft_set_ghost_cells(options, side, dimensions, before, after) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: side, dimensions
            integer(c_int64_t), intent(in) :: before(*), after(*)
        end subroutine

        subroutine bigfft_set_shared_memory(options, allowed) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: allowed
        end subroutine

        subroutine bigfft_set_ignore_thread_level(options, ignores) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: ignores
        end subroutine

        subroutine bigfft_set_threads(options, threads) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: threads
        end subroutine

        subroutine bigfft_set_tolerance(options, tolerance) bind(c)
            import
            type(c_ptr), value :: options
            real(c_double), value :: tolerance
        end subroutine

        subroutine bigfft_set_planned_arrays(options, count) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: count
        end subroutine

        subroutine bigfft_set_accel_length(options, length) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int64_t), value :: length
        end subroutine

        subroutine bigfft_set_accel_memory(options, bytes) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int64_t), value :: bytes
        end subroutine

        subroutine bigfft_set_accel_share(options, share) bind(c)
            import
            type(c_ptr), value :: options
            real(c_double), value :: share
        end subroutine

        subroutine bigfft_set_tuning(options, measures) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: measures
        end subroutine

        subroutine bigfft_set_plan_time(options, seconds) bind(c)
            import
            type(c_ptr), value :: options
            real(c_double), value :: seconds
        end subroutine

        integer(c_int) function bigfft_plan_create(comm, dimensions, shape, options, plan) &
                bind(c, name="bigfft_plan_create_f")
            import
            integer(c_int), value :: comm, dimensions
            integer(c_int64_t), intent(in) :: shape(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: plan
        end function

        integer(c_int) function bigfft_plan_create_serial(dimensions, shape, options, plan) bind(c)
            import
            integer(c_int), value :: dimensions
            integer(c_int64_t), intent(in) :: shape(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: plan
        end function

        subroutine bigfft_stop(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        subroutine bigfft_plan_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        integer(c_int64_t) function bigfft_local_count(plan, side) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
        end function

        integer(c_int64_t) function bigfft_local_offset(plan, side, local) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            integer(c_int64_t), value :: local
        end function

        integer(c_int64_t) function bigfft_global_index(plan, side, local) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            integer(c_int64_t), value :: local
        end function

        integer(c_int64_t) function bigfft_index_run(plan, side, local, step) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            integer(c_int64_t), value :: local
            integer(c_int64_t), intent(out) :: step
        end function

        integer(c_int) function bigfft_local_box(plan, side, start, count) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            integer(c_int64_t), intent(out) :: start(*), count(*)
        end function

        integer(c_int64_t) function bigfft_local_strides(plan, side, strides) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            integer(c_int64_t), intent(out) :: strides(*)
        end function

        ! The array needs room for the count that bigfft_local_box gives the spectrum's dimension.
        integer(c_int64_t) function bigfft_local_wavenumbers(plan, dimension, wavenumbers) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: dimension
            real(c_double), intent(out) :: wavenumbers(*)
        end function

        real(c_double) function bigfft_round_trip_factor(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function

        subroutine bigfft_plan_grid(plan, rows, columns) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), intent(out) :: rows, columns
        end subroutine

        integer(c_int) function bigfft_locate(plan, side, index, local) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            integer(c_int64_t), value :: index
            integer(c_int64_t), intent(out) :: local
        end function

        integer(c_int64_t) function bigfft_array_length(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function

        integer(c_int64_t) function bigfft_array_bytes(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function

        integer(c_int64_t) function bigfft_workspace_bytes(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function

        integer(c_int) function bigfft_alloc(plan, array) bind(c)
            import
            type(c_ptr), value :: plan
            type(c_ptr), intent(out) :: array
        end function

        integer(c_int) function bigfft_alloc_side(plan, side, array) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
            type(c_ptr), intent(out) :: array
        end function

        integer(c_int64_t) function bigfft_side_bytes(plan, side) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
        end function

        type(c_ptr) function bigfft_malloc(bytes) bind(c)
            import
            integer(c_int64_t), value :: bytes
        end function

        subroutine bigfft_free(plan, array) bind(c)
            import
            type(c_ptr), value :: plan, array
        end subroutine

        integer(c_int) function bigfft_execute(plan, input, output) bind(c)
            import
            type(c_ptr), value :: plan, input, output
        end function

        subroutine bigfft_set_convolution_mode(options, mode) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: mode
        end subroutine

        subroutine bigfft_set_correlate(options, correlates) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: correlates
        end subroutine

        integer(c_int) function bigfft_convolution_create(comm, dimensions, shape, kernel_shape, &
                options, convolution) bind(c, name="bigfft_convolution_create_f")
            import
            integer(c_int), value :: comm, dimensions
            integer(c_int64_t), intent(in) :: shape(*), kernel_shape(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: convolution
        end function

        integer(c_int) function bigfft_convolution_create_serial(dimensions, shape, kernel_shape, &
                options, convolution) bind(c)
            import
            integer(c_int), value :: dimensions
            integer(c_int64_t), intent(in) :: shape(*), kernel_shape(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: convolution
        end function

        subroutine bigfft_convolution_destroy(convolution) bind(c)
            import
            type(c_ptr), value :: convolution
        end subroutine

        integer(c_int) function bigfft_convolution_shape(convolution, side, shape) bind(c)
            import
            type(c_ptr), value :: convolution
            integer(c_int), value :: side
            integer(c_int64_t), intent(out) :: shape(*)
        end function

        integer(c_int) function bigfft_convolution_box(convolution, side, start, count) bind(c)
            import
            type(c_ptr), value :: convolution
            integer(c_int), value :: side
            integer(c_int64_t), intent(out) :: start(*), count(*)
        end function

        integer(c_int) function bigfft_convolution_set_kernel(convolution, kernel) bind(c)
            import
            type(c_ptr), value :: convolution, kernel
        end function

        integer(c_int) function bigfft_convolution_execute(convolution, input, output) bind(c)
            import
            type(c_ptr), value :: convolution, input, output
        end function

        integer(c_int64_t) function bigfft_convolution_workspace_bytes(convolution) bind(c)
            import
            type(c_ptr), value :: convolution
        end function
    end interface

    abstract interface
        subroutine bigfft_text_setter(options, text) bind(c)
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: text(*)
        end subroutine
    end interface

contains

    ! Each procedure declares the C function that it wraps, since GFortran warns of a module's
    ! private name that has a C binding.

    subroutine bigfft_set_algorithm(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        procedure(bigfft_text_setter), bind(c, name="bigfft_set_algorithm") :: c_set_algorithm
        call c_set_algorithm(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_accel(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        procedure(bigfft_text_setter), bind(c, name="bigfft_set_accel") :: c_set_accel
        call c_set_accel(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_accel_kernel(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        procedure(bigfft_text_setter), bind(c, name="bigfft_set_accel_kernel") :: c_set_accel_kernel
        call c_set_accel_kernel(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_accel_arithmetic(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        procedure(bigfft_text_setter), bind(c, name="bigfft_set_accel_arithmetic") :: c_set_accel_arithmetic
        call c_set_accel_arithmetic(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_tuning_folder(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        procedure(bigfft_text_setter), bind(c, name="bigfft_set_tuning_folder") :: c_set_tuning_folder
        call c_set_tuning_folder(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_schedule(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        procedure(bigfft_text_setter), bind(c, name="bigfft_set_schedule") :: c_set_schedule
        call c_set_schedule(options, trim(name)//c_null_char)
    end subroutine

    function bigfft_error_message() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_error_message() bind(c, name="bigfft_error_message")
                import
            end function
        end interface
        text = string_at(c_error_message())
    end function

    function bigfft_plan_text(plan) result(text)
        type(c_ptr), intent(in) :: plan
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_plan_text(plan) bind(c, name="bigfft_plan_text")
                import
                type(c_ptr), value :: plan
            end function
        end interface
        text = string_at(c_plan_text(plan))
    end function

    function bigfft_plan_algorithm(plan) result(text)
        type(c_ptr), intent(in) :: plan
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_plan_algorithm(plan) bind(c, name="bigfft_plan_algorithm")
                import
                type(c_ptr), value :: plan
            end function
        end interface
        text = string_at(c_plan_algorithm(plan))
    end function

    function bigfft_convolution_text(convolution) result(text)
        type(c_ptr), intent(in) :: convolution
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_convolution_text(convolution) bind(c, name="bigfft_convolution_text")
                import
                type(c_ptr), value :: convolution
            end function
        end interface
        text = string_at(c_convolution_text(convolution))
    end function

    function string_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function c_length(text) bind(c, name="strlen")
                import
                type(c_ptr), value :: text
            end function
        end interface
        call c_f_pointer(address, letters, [c_length(address)])
        allocate (character(size(letters)) :: text)
        text = transfer(letters, text)
    end function
end module
