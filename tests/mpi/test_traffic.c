/* One rank of thousands, over an MPI that only counts. */
#include "mpi/traffic.h"
#include "tests/check.h"

enum { HOLDERS = 4096, HOME = 7 };

static int open_requests, most_requests, sends_to[HOLDERS], receives_from[HOLDERS];

static int open_request(int *tally)
{
    ++*tally;
    if (++open_requests > most_requests)
        most_requests = open_requests;
    return MPI_SUCCESS;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return open_request(&sends_to[rank]);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return open_request(&receives_from[rank]);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    open_requests -= count;
    return MPI_SUCCESS;
}

static void open_requests_stay_bounded_and_every_partner_is_served(void **state)
{
    bf_traffic traffic;
    assert_int_equal(bf_traffic_init(&traffic, MPI_COMM_WORLD, HOLDERS), BF_OK);
    for (int chunk = 0; chunk < 3; chunk++) {
        for (int step = 1; step < HOLDERS; step++)
            bf_traffic_add(&traffic, (bf_step){{bf_partner(HOLDERS, HOME, step), 1},
                                               {bf_partner(HOLDERS, HOME, -step), 1}});
        bf_traffic_wait(&traffic, traffic.queued);
    }
    assert_int_equal(open_requests, 0);
    assert_int_equal(most_requests, 2 * BF_TRAFFIC_WINDOW);
    for (int holder = 0; holder < HOLDERS; holder++) {
        assert_int_equal(sends_to[holder], holder == HOME ? 0 : 3);
        assert_int_equal(receives_from[holder], sends_to[holder]);
    }
    bf_traffic_release(&traffic);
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
