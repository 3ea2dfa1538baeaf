#include "mpi/exchange.h"

#include "core/cyclic.h"

#include <omp.h>

enum { BYTES_PER_COPYING_THREAD = 128 * 1024 };

static int group_size(const bf_exchange *exchange)
{
    return exchange->team->ranks / exchange->holding.shares.holders;
}

/* The holder `step` up from this rank's. */
static int holder_at(const bf_exchange *exchange, int step)
{
    return bf_partner(exchange->holding.shares.holders, exchange->team->rank / group_size(exchange),
                      step);
}

/* An exchange in place overwrites what other ranks of the group read in the same chunk. So it has
 * a barrier, which a rank reaches when it has read its part, and passes before it writes. */
static bool is_guarded(const bf_exchange *exchange)
{
    return group_size(exchange) > 1 && exchange->holding.shares.holders > 1;
}

static char *messages_of(const bf_exchange *exchange, int holder)
{
    char *buffer = exchange->holding.shares.cyclic ? exchange->sorted : exchange->panel;
    return buffer + exchange->with[holder].own.begin * exchange->element_bytes;
}

static char *bounce_of(const bf_exchange *exchange, int holder)
{
    return exchange->bounce + exchange->with[holder].bounced.begin * exchange->element_bytes;
}

static void lay_out_messages(bf_exchange *exchange)
{
    bf_shares shares = exchange->holding.shares;
    int home = holder_at(exchange, 0);
    int64_t own = 0, bounced = 0;
    for (int holder = 0; holder < shares.holders; holder++) {
        bf_dealings *with = &exchange->with[holder];
        with->own =
            (bf_range){own, own + bf_region_held(&exchange->with[home].region, shares, holder)};
        with->bounced = (bf_range){bounced, bounced};
        with->bounced.end += holder == home ? 0 : bf_region_held(&with->region, shares, home);
        own = with->own.end;
        bounced = with->bounced.end;
    }
}

static int copying_threads(const bf_exchange *exchange, int64_t elements)
{
    return (int)bf_clamp(elements * exchange->element_bytes / BYTES_PER_COPYING_THREAD, 1,
                         exchange->threads);
}

static bf_range thread_part(bf_range whole)
{
    return bf_part(whole, bf_ceil_div(bf_length(whole), omp_get_num_threads()),
                   omp_get_thread_num());
}

/* The calling thread's part of the copy between this rank's holding and one message. */
static void copy_message(const bf_exchange *exchange, const bf_region *region, char *message)
{
    const bf_holding *holding = &exchange->holding;
    bf_copy_direction direction = exchange->kind == BF_FETCH     ? BF_PACK
                                  : exchange->kind == BF_DELIVER ? BF_UNPACK
                                                                 : BF_STREAM;
    int home = holder_at(exchange, 0);
    int64_t size = exchange->element_bytes;
    if (holding->shares.cyclic) {
        bf_cyclic_copy((bf_cyclic_part){region, holding->shares.holders, home},
                       thread_part((bf_range){0, bf_region_runs(region)}), message,
                       holding->extent[0].data, BF_IN_ARRAY, size, direction);
        return;
    }
    bf_range whole = bf_region_within(region, bf_share_of(holding->shares, home));
    bf_range part = thread_part(whole);
    for (int e = 0; e < BF_EXTENTS; e++)
        bf_region_copy(region, part, message + (part.begin - whole.begin) * size,
                       holding->extent[e], size, direction);
}

static void copy_own_part(const bf_exchange *exchange)
{
    int home = holder_at(exchange, 0);
#pragma omp parallel num_threads(copying_threads(exchange, bf_length(exchange->with[home].own)))
    copy_message(exchange, &exchange->with[home].region, messages_of(exchange, home));
}

static void copy_partners_parts(const bf_exchange *exchange)
{
    int holders = exchange->holding.shares.holders;
#pragma omp parallel num_threads(copying_threads(exchange, exchange->with[holders - 1].bounced.end))
    for (int holder = 0; holder < holders; holder++)
        if (bf_length(exchange->with[holder].bounced))
            copy_message(exchange, &exchange->with[holder].region, bounce_of(exchange, holder));
}

/* Between the panel and its sorted form. */
static void sort_panel(const bf_exchange *exchange, bf_copy_direction direction)
{
    int holders = exchange->holding.shares.holders;
    const bf_region *region = &exchange->with[holder_at(exchange, 0)].region;
    if (!exchange->holding.shares.cyclic)
        return;
#pragma omp parallel num_threads(copying_threads(exchange, exchange->with[holders - 1].own.end))
    for (int holder = 0; holder < holders; holder++)
        bf_cyclic_copy((bf_cyclic_part){region, holders, holder},
                       thread_part((bf_range){0, bf_region_runs(region)}),
                       messages_of(exchange, holder), exchange->panel, BF_IN_PANEL,
                       exchange->element_bytes, direction);
}

static bf_mpi_message parcel(const bf_exchange *exchange, int step, bool of_panel)
{
    int holder = holder_at(exchange, step), group = group_size(exchange);
    const bf_dealings *with = &exchange->with[holder];
    return (bf_mpi_message){holder * group + exchange->team->rank % group,
                            bf_length(of_panel ? with->own : with->bounced) *
                                exchange->element_bytes,
                            of_panel ? messages_of(exchange, holder) : bounce_of(exchange, holder)};
}

void bf_exchange_start(bf_exchange *exchange, bf_exchange_kind kind, const bf_holding *holding,
                       bf_phases *phases)
{
    bool fetching = kind == BF_FETCH;
    exchange->kind = kind;
    exchange->holding = *holding;
    lay_out_messages(exchange);
    if (fetching)
        copy_partners_parts(exchange);
    else
        sort_panel(exchange, BF_PACK);
    for (int step = 1; step < holding->shares.holders; step++) {
        bf_send_receive both = {parcel(exchange, step, !fetching),
                                parcel(exchange, -step, fetching)};
        phases->sent_bytes += both.out.bytes;
        phases->sent_messages += both.out.bytes > 0;
        bf_queue_add(exchange->traffic, both);
    }
    exchange->last_step = exchange->traffic->queued;
    if (fetching || !is_guarded(exchange))
        copy_own_part(exchange);
    if (is_guarded(exchange))
        exchange->barrier = bf_queue_arrive(exchange->traffic, exchange->team->group);
    bf_phases_charge(phases, "copy");
}

void bf_exchange_finish(bf_exchange *exchange, bf_phases *phases)
{
    bf_queue_wait(exchange->traffic, exchange->last_step);
    if (is_guarded(exchange))
        bf_queue_await(exchange->traffic, exchange->barrier);
    bf_phases_charge(phases, "wait");
    if (exchange->kind == BF_FETCH) {
        sort_panel(exchange, BF_UNPACK);
    } else {
        copy_partners_parts(exchange);
        if (is_guarded(exchange))
            copy_own_part(exchange);
    }
    bf_phases_charge(phases, "copy");
}
