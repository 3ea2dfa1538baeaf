/* Tests the message queue of one rank among thousands, with mock MPI calls that only count requests
 * and bytes. */
#include "mpi/message_queue.h"
#include "tests/check.h"

#include <string.h>

enum { OWNERS = 4096, HOME = 7 };

static char buffer[3 * BF_FRAGMENT_BYTES];
static int open_requests, most_requests;
static int64_t sent_to[OWNERS], received_from[OWNERS];

/* Counts a new request, and checks that its fragment starts where the message's previous fragment
 * ended. */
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

/* The newest request ends first, so the oldest stays open as long as it can. */
int MPI_Waitsome(int count, MPI_Request requests[], int *ended, int which[], MPI_Status statuses[])
{
    int newest = count - 1;
    while (requests[newest] == MPI_REQUEST_NULL)
        newest--;
    requests[which[0] = newest] = MPI_REQUEST_NULL;
    *ended = 1;
    open_requests--;
    return MPI_SUCCESS;
}

/* Returns the message for an owner, whose size varies from nothing to three fragments. */
static bf_mpi_message message_for(int owner)
{
    return (bf_mpi_message){.rank = owner,
                            .bytes = owner == HOME ? 0 : owner % 7 * (BF_FRAGMENT_BYTES / 2),
                            .data = buffer};
}

static void open_requests_stay_bounded_and_every_partner_is_served(void **state)
{
    bf_message_queue queue;
    assert_int_equal(bf_queue_init(&queue, MPI_COMM_WORLD, OWNERS), BF_OK);
    for (int step = 1; step < OWNERS; step++)
        bf_queue_add(&queue, (bf_send_receive){message_for((HOME + OWNERS + step) % OWNERS),
                                               message_for((HOME + OWNERS - step) % OWNERS)});
    bf_queue_wait(&queue, queue.queued);
    assert_int_equal(open_requests, 0);
    assert_in_range(most_requests, BF_OPEN_BYTES / BF_FRAGMENT_BYTES, 2 * BF_OPEN_FRAGMENTS);
    for (int owner = 0; owner < OWNERS; owner++) {
        assert_int_equal(sent_to[owner], message_for(owner).bytes);
        assert_int_equal(received_from[owner], message_for(owner).bytes);
    }
    bf_queue_release(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_requests_stay_bounded_and_every_partner_is_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
