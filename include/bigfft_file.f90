! bigfft's file jobs for Fortran 2003. This module builds on that of bigfft.f90, which has the
! options' setters and the error message. bigfft_file.h describes each call. Filters, comparisons of
! algorithms and predictions are in C only.
!
! A job is a C pointer. Trailing blanks in a string are ignored, and a blank string stands for C's
! null. A shape lists the slowest dimension first.
!
! SPDX-License-Identifier: GPL-2.0-or-later
module bigfft_file
    use bigfft
    implicit none
    private :: address_of

    integer(c_int), parameter :: BIGFFT_VERIFICATION_FAILED = 5, BIGFFT_STOPPED = 6
    integer(c_int), parameter :: BIGFFT_CLEAN_UP = 1, BIGFFT_STOP_ON_INTERRUPT = 2
    integer(c_int), parameter :: BIGFFT_SAVE_ON_SIGNAL = 4

    interface
        subroutine bigfft_job_destroy(job) bind(c)
            import
            type(c_ptr), value :: job
        end subroutine

        type(c_ptr) function bigfft_job_options(job) bind(c)
            import
            type(c_ptr), value :: job
        end function

        subroutine bigfft_job_set_shape(job, dimensions, shape) bind(c)
            import
            type(c_ptr), value :: job
            integer(c_int), value :: dimensions
            integer(c_int64_t), intent(in) :: shape(*)
        end subroutine

        subroutine bigfft_job_set_channel(job, channel) bind(c)
            import
            type(c_ptr), value :: job
            integer(c_int64_t), value :: channel
        end subroutine

        subroutine bigfft_job_set_memory(job, bytes) bind(c)
            import
            type(c_ptr), value :: job
            integer(c_int64_t), value :: bytes
        end subroutine

        subroutine bigfft_job_set_power(job, power) bind(c)
            import
            type(c_ptr), value :: job
            integer(c_int), value :: power
        end subroutine

        subroutine bigfft_job_set_in_place_fallback(job, allowed) bind(c)
            import
            type(c_ptr), value :: job
            integer(c_int), value :: allowed
        end subroutine

        subroutine bigfft_job_set_signals(job, signals) bind(c)
            import
            type(c_ptr), value :: job
            integer(c_int), value :: signals
        end subroutine

        integer(c_int) function bigfft_job_run(comm, job) bind(c, name="bigfft_job_run_f")
            import
            integer(c_int), value :: comm
            type(c_ptr), value :: job
        end function
    end interface

contains

    ! Each procedure declares the C function that it wraps, since GFortran warns of a module's
    ! private name that has a C binding.

    ! Copies a string into `buffer` as C has it, and returns its address, or null if it is blank.
    type(c_ptr) function address_of(text, buffer)
        character(*), intent(in) :: text
        character(kind=c_char), target, intent(out) :: buffer(len(text) + 1)
        buffer(:len_trim(text) + 1) = transfer(trim(text)//c_null_char, c_null_char, len_trim(text) + 1)
        address_of = c_null_ptr
        if (len_trim(text) > 0) address_of = c_loc(buffer)
    end function

    type(c_ptr) function bigfft_job_create(input, output)
        character(*), intent(in) :: input, output
        character(kind=c_char), target :: c_input(len(input) + 1), c_output(len(output) + 1)
        interface
            type(c_ptr) function c_job_create(input, output) bind(c, name="bigfft_job_create")
                import
                type(c_ptr), value :: input, output
            end function
        end interface
        bigfft_job_create = c_job_create(address_of(input, c_input), address_of(output, c_output))
    end function

    subroutine bigfft_job_set_dtype(job, name)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: name
        character(kind=c_char), target :: c_name(len(name) + 1)
        interface
            subroutine c_job_set_dtype(job, name) bind(c, name="bigfft_job_set_dtype")
                import
                type(c_ptr), value :: job, name
            end subroutine
        end interface
        call c_job_set_dtype(job, address_of(name, c_name))
    end subroutine

    subroutine bigfft_job_set_pad(job, mode)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: mode
        character(kind=c_char), target :: c_mode(len(mode) + 1)
        interface
            subroutine c_job_set_pad(job, mode) bind(c, name="bigfft_job_set_pad")
                import
                type(c_ptr), value :: job, mode
            end subroutine
        end interface
        call c_job_set_pad(job, address_of(mode, c_mode))
    end subroutine

    subroutine bigfft_job_set_scratch(job, folder)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: folder
        character(kind=c_char), target :: c_folder(len(folder) + 1)
        interface
            subroutine c_job_set_scratch(job, folder) bind(c, name="bigfft_job_set_scratch")
                import
                type(c_ptr), value :: job, folder
            end subroutine
        end interface
        call c_job_set_scratch(job, address_of(folder, c_folder))
    end subroutine

    subroutine bigfft_job_add_input(job, input)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: input
        character(kind=c_char), target :: c_input(len(input) + 1)
        interface
            subroutine c_job_add_input(job, input) bind(c, name="bigfft_job_add_input")
                import
                type(c_ptr), value :: job, input
            end subroutine
        end interface
        call c_job_add_input(job, address_of(input, c_input))
    end subroutine

    subroutine bigfft_job_set_output_dir(job, folder, format)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: folder, format
        character(kind=c_char), target :: c_folder(len(folder) + 1), c_format(len(format) + 1)
        interface
            subroutine c_job_set_output_dir(job, folder, format) bind(c, name="bigfft_job_set_output_dir")
                import
                type(c_ptr), value :: job, folder, format
            end subroutine
        end interface
        call c_job_set_output_dir(job, address_of(folder, c_folder), address_of(format, c_format))
    end subroutine

    subroutine bigfft_job_set_verify(job, mode)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: mode
        character(kind=c_char), target :: c_mode(len(mode) + 1)
        interface
            subroutine c_job_set_verify(job, mode) bind(c, name="bigfft_job_set_verify")
                import
                type(c_ptr), value :: job, mode
            end subroutine
        end interface
        call c_job_set_verify(job, address_of(mode, c_mode))
    end subroutine

    subroutine bigfft_job_set_kernel(job, kernel)
        type(c_ptr), intent(in) :: job
        character(*), intent(in) :: kernel
        character(kind=c_char), target :: c_kernel(len(kernel) + 1)
        interface
            subroutine c_job_set_kernel(job, kernel) bind(c, name="bigfft_job_set_kernel")
                import
                type(c_ptr), value :: job, kernel
            end subroutine
        end interface
        call c_job_set_kernel(job, address_of(kernel, c_kernel))
    end subroutine

    ! The report is empty if the job has none.
    function bigfft_job_report(job) result(text)
        type(c_ptr), intent(in) :: job
        character(:), allocatable :: text
        character(kind=c_char), pointer :: characters(:)
        type(c_ptr) :: report
        interface
            type(c_ptr) function c_job_report(job) bind(c, name="bigfft_job_report")
                import
                type(c_ptr), value :: job
            end function

            integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
                import
                type(c_ptr), value :: text
            end function
        end interface
        report = c_job_report(job)
        text = ''
        if (.not. c_associated(report)) return
        call c_f_pointer(report, characters, [c_strlen(report)])
        text = transfer(characters, repeat(' ', size(characters)))
    end function

    integer(c_int) function bigfft_transform_file(comm, input, output)
        integer(c_int), intent(in) :: comm
        character(*), intent(in) :: input, output
        type(c_ptr) :: job
        job = bigfft_job_create(input, output)
        bigfft_transform_file = bigfft_job_run(comm, job)
        call bigfft_job_destroy(job)
    end function
end module
