/* One rank of thousands, over an MPI that only counts. */
#include "mpi/message_queue.h"
#include "tests/check.h"

#include <string.h>

enum { HOLDERS = 4096, HOME = 7 };

static char buffer[3 * BF_FRAGMENT_BYTES];
static int open_requests, most_requests;
static int64_t sent_to[HOLDERS], received_from[HOLDERS];

/* The pieces of a message must follow one another. */
static int open_request(const char *data, int count, int64_t *bytes)
{
    assert_in_range(count, 1, BF_FRAGMENT_BYTES);
    assert_ptr_equal(data, buffer + *bytes);
    *bytes += count;
    if (++open_requests > most_requests)
        most_requests = open_requests;
    return MPI_SUCCESS;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    memset(request, 1, sizeof(MPI_Request));
    return open_request(data, count, &sent_to[rank]);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    memset(request, 1, sizeof(MPI_Request));
    return open_request(data, count, &received_from[rank]);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    for (int i = 0; i < count; i++)
        open_requests -= requests[i] != MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

/* None, or up to three pieces. */
static bf_mpi_message parcel_for(int holder)
{
    return (bf_mpi_message){holder, holder == HOME ? 0 : holder % 7 * (BF_FRAGMENT_BYTES / 2),
                            buffer};
}

static void open_requests_stay_bounded_and_every_partner_is_served(void **state)
{
    bf_message_queue traffic;
    assert_int_equal(bf_queue_init(&traffic, MPI_COMM_WORLD, HOLDERS), BF_OK);
    for (int step = 1; step < HOLDERS; step++)
        bf_queue_add(&traffic, (bf_send_receive){parcel_for(bf_partner(HOLDERS, HOME, step)),
                                                 parcel_for(bf_partner(HOLDERS, HOME, -step))});
    bf_queue_wait(&traffic, traffic.queued);
    assert_int_equal(open_requests, 0);
    assert_in_range(most_requests, BF_OPEN_FRAGMENTS, 2 * BF_OPEN_FRAGMENTS);
    for (int holder = 0; holder < HOLDERS; holder++) {
        assert_int_equal(sent_to[holder], parcel_for(holder).bytes);
        assert_int_equal(received_from[holder], parcel_for(holder).bytes);
    }
    bf_queue_release(&traffic);
}

static void at_each_step_a_holder_expects_its_only_sender(void **state)
{
    for (int holders = 2; holders < 20; holders++)
        for (int step = 1; step < holders; step++)
            for (int sender = 0; sender < holders; sender++)
                assert_int_equal(bf_partner(holders, bf_partner(holders, sender, step), -step),
                                 sender);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_requests_stay_bounded_and_every_partner_is_served),
        cmocka_unit_test(at_each_step_a_holder_expects_its_only_sender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
