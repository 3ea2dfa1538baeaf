! bigfft for Fortran 2003. Compile this file with the program; bigfft.h describes each call.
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
    private :: c_set_algorithm, c_set_accel, c_set_schedule, c_error_message, c_plan_text
    private :: c_set_accel_kernel, c_set_accel_arithmetic, c_set_tuning_folder, c_plan_algorithm
    private :: c_length, string_at

    integer(c_int), parameter :: BIGFFT_OK = 0, BIGFFT_INVALID = 1, BIGFFT_UNSUPPORTED = 2
    integer(c_int), parameter :: BIGFFT_NO_MEMORY = 3, BIGFFT_FAILED = 4
    integer(c_int), parameter :: BIGFFT_FORWARD = -1, BIGFFT_INVERSE = 1
    integer(c_int), parameter :: BIGFFT_INPUT = 0, BIGFFT_OUTPUT = 1
    integer(c_int), parameter :: BIGFFT_DOUBLE = 0, BIGFFT_SINGLE = 1
    integer(c_int), parameter :: BIGFFT_BLOCK = 0, BIGFFT_CYCLIC = 1, BIGFFT_TRANSPOSED = 2
    integer(c_int64_t), parameter :: BIGFFT_CHINA_ACCELERATOR = -1

    interface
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

        subroutine bigfft_set_box(options, side, dimensions, start, count) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: side, dimensions
            integer(c_int64_t), intent(in) :: start(*), count(*)
        end subroutine

        subroutine bigfft_set_shared_memory(options, allowed) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: allowed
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

        subroutine c_set_algorithm(options, name) bind(c, name="bigfft_set_algorithm")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_set_accel(options, name) bind(c, name="bigfft_set_accel")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_set_accel_kernel(options, name) bind(c, name="bigfft_set_accel_kernel")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_set_accel_arithmetic(options, name) bind(c, name="bigfft_set_accel_arithmetic")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_set_tuning_folder(options, name) bind(c, name="bigfft_set_tuning_folder")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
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

        subroutine c_set_schedule(options, name) bind(c, name="bigfft_set_schedule")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        integer(c_int) function bigfft_plan_create(comm, dimensions, shape, options, plan) &
                bind(c, name="bigfft_plan_create_f")
            import
            integer(c_int), value :: comm, dimensions
            integer(c_int64_t), intent(in) :: shape(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: plan
        end function

        subroutine bigfft_plan_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        integer(c_int64_t) function bigfft_local_count(plan, side) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: side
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

        subroutine bigfft_free(plan, array) bind(c)
            import
            type(c_ptr), value :: plan, array
        end subroutine

        integer(c_int) function bigfft_execute(plan, input, output) bind(c)
            import
            type(c_ptr), value :: plan, input, output
        end function

        type(c_ptr) function c_error_message() bind(c, name="bigfft_error_message")
            import
        end function

        type(c_ptr) function c_plan_text(plan) bind(c, name="bigfft_plan_text")
            import
            type(c_ptr), value :: plan
        end function

        type(c_ptr) function c_plan_algorithm(plan) bind(c, name="bigfft_plan_algorithm")
            import
            type(c_ptr), value :: plan
        end function

        integer(c_size_t) function c_length(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    subroutine bigfft_set_algorithm(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        call c_set_algorithm(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_accel(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        call c_set_accel(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_accel_kernel(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        call c_set_accel_kernel(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_accel_arithmetic(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        call c_set_accel_arithmetic(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_tuning_folder(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        call c_set_tuning_folder(options, trim(name)//c_null_char)
    end subroutine

    subroutine bigfft_set_schedule(options, name)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        call c_set_schedule(options, trim(name)//c_null_char)
    end subroutine

    function bigfft_error_message() result(text)
        character(:), allocatable :: text
        text = string_at(c_error_message())
    end function

    function bigfft_plan_text(plan) result(text)
        type(c_ptr), intent(in) :: plan
        character(:), allocatable :: text
        text = string_at(c_plan_text(plan))
    end function

    function bigfft_plan_algorithm(plan) result(text)
        type(c_ptr), intent(in) :: plan
        character(:), allocatable :: text
        text = string_at(c_plan_algorithm(plan))
    end function

    function string_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(address, letters, [c_length(address)])
        allocate (character(size(letters)) :: text)
        text = transfer(letters, text)
    end function
end module
