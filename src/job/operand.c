#include "src/job/operand.h"

#include "src/job/source.h"

bf_status bf_operand_plan(bf_operand *self, const bigfft_convolution *convolution, int side)
{
    const bf_problem *problem = &self->run.problem;
    int64_t start[BF_MAX_AXES], count[BF_MAX_AXES], share = 1;
    int axes = bigfft_convolution_box(convolution, side, start, count);
    for (int a = 0; a < axes; a++)
        share *= count[a];
    bigfft_options *options = bigfft_options_create();
    bigfft_set_kinds(options, 1, (int[]){BIGFFT_NO_TRANSFORM});
    bigfft_set_precision(options, problem->precision);
    bigfft_set_real(options, bf_is_real(&problem->shape));
    bigfft_set_share(options, BIGFFT_INPUT, share);
    bigfft_set_share(options, BIGFFT_OUTPUT, share);
    bigfft_set_in_place(options, 1);
    bigfft_set_shared_memory(options, 0);
    bigfft_set_threads(options, self->run.threads);
    bigfft_set_ignore_thread_level(options, self->run.job->options->ignore_thread_level);
    bigfft_set_plan_time(options, 0);
    int status =
        bigfft_plan_create(self->run.comm, axes, problem->shape.length, options, &self->plan);
    bigfft_options_destroy(options);
    return (bf_status)status;
}

bf_status bf_operand_allocate(bf_operand *self)
{
    return (bf_status)bigfft_alloc(self->plan, &self->data);
}

static bf_array_view view_of(const bf_operand *self, int side)
{
    return (bf_array_view){.run = &self->run,
                           .plan = self->plan,
                           .side = side,
                           .kind = bf_kind_of_domain(&self->run.problem, false),
                           .data = self->data,
                           .count = bigfft_local_count(self->plan, side)};
}

bf_status bf_operand_read(const bf_operand *self)
{
    const bf_run *run = &self->run;
    const bf_array_view array = view_of(self, BIGFFT_INPUT);
    bf_status status = bf_for_source_chunks(&array, true, bf_read_source, NULL);
    return status ? status : bf_input_check_range(run->input, run->comm, run->problem.precision);
}

bf_status bf_operand_write(const bf_operand *self, const bf_output *output)
{
    const bf_array_view array = view_of(self, BIGFFT_OUTPUT);
    return bf_write_array(&array, output);
}

void bf_operand_release(bf_operand *self)
{
    bigfft_free(self->plan, self->data);
    bigfft_plan_destroy(self->plan);
    self->data = self->plan = NULL;
}
