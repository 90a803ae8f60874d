/* A kernel's requests for lines that are elsewhere: from its GPU's hub to a peer's L2, the host's memory, or by way of
 * a switch to every copy of a multicast line; and the answers back. */
#include "sim/fabric/state.h"
#include "sim/memory/partition.h"

/* The window has been run, so nothing can reach a GPU within it. With the presets' latencies, nothing does. */
static uint64_t cycle_in_gpu(const Fabric *fabric, Picoseconds arrival, uint32_t further_cycles)
{
    return MAX(fabric->end_cycle, clock_cycle(fabric->clock, arrival + fabric->hub_latency) + further_cycles);
}

static uint32_t sector_bytes(const Packet *packet)
{
    return sector_count(packet->sectors) * SECTOR_BYTES;
}

/* The crossbar's way to the hub and back is charged here, in one piece, as it is for L2. */
static void reach_sm(Fabric *fabric, uint32_t number, Picoseconds time)
{
    const Message *message = message_at(fabric, number);
    Packet response = message->packet;
    response.cycle = cycle_in_gpu(fabric, time, l2_round_trip_cycles(fabric->config));
    *packet_list_open(&fabric->hubs[message->at].to_sms) = response;
    message_free(fabric, number);
}

/* A switch adds up the copies' answers as they come, and the last takes the result on. */
static void reduce(Fabric *fabric, uint32_t number, Picoseconds time)
{
    Message *answer = message_at(fabric, number), *request = message_at(fabric, answer->owner);
    if (--request->awaited) {
        credit_return(fabric, answer->credit, time);
        message_free(fabric, number);
        return;
    }
    answer->to = request->source;
    answer->packet = request->packet;
    answer->arrive = reach_sm;
    message_free(fabric, answer->owner);
    network_forward(fabric, number, time);
}

static void answer(Fabric *fabric, uint32_t number, Picoseconds time)
{
    const Message *message = message_at(fabric, number);
    network_answer(fabric, number, response_has_data(&message->packet) ? sector_bytes(&message->packet) : 0,
                   message->owner ? reduce : reach_sm, time);
}

static void reach_host(Fabric *fabric, uint32_t number, Picoseconds time)
{
    answer(fabric, number, time + fabric->host_latency);
}

static void reach_l2(Fabric *fabric, uint32_t number, Picoseconds time)
{
    const Message *message = message_at(fabric, number);
    Packet request = message->packet;
    request.token = number;
    request.cycle = cycle_in_gpu(fabric, time, 0);
    *packet_list_open(&fabric->hubs[message->at].to_l2) = request;
}

static Line line_at(uint64_t address)
{
    return (Line)(address / LINE_BYTES) & LINE_MASK;
}

void fabric_bind_multicast(Fabric *fabric, uint64_t address, uint64_t bytes, const uint64_t copies[MAX_GPUS])
{
    Multicast multicast = { .first = line_at(address), .count = (Line)((bytes + LINE_BYTES - 1) / LINE_BYTES) };
    for (uint32_t gpu = 0; gpu < MAX_GPUS; gpu++) {
        multicast.gpus |= (uint64_t)(copies[gpu] != 0) << gpu;
        multicast.copies[gpu] = line_at(copies[gpu]);
    }
    g_array_append_val(fabric->multicasts, multicast);
}

/* The latest that holds the line. A prefetch, or an access that faults, may be in none: any will do for that. */
static const Multicast *find_multicast(const Fabric *fabric, Line line)
{
    const Multicast *multicast = &g_array_index(fabric->multicasts, Multicast, fabric->multicasts->len - 1);
    while (line - multicast->first >= multicast->count && multicast != (const void *)fabric->multicasts->data)
        multicast--;
    return multicast;
}

/* The request keeps its place in the switch's queue until the last copy has left. The sender gets a copy too. */
static void replicate(Fabric *fabric, uint32_t number, Picoseconds time)
{
    Message copy = *message_at(fabric, number);
    const Multicast *multicast = find_multicast(fabric, copy.packet.line);
    Line offset = copy.packet.line - multicast->first;
    uint32_t count = (uint32_t)__builtin_popcountll(multicast->gpus);
    message_at(fabric, number)->awaited = (uint8_t)count;
    credit_share(fabric, copy.credit, count);
    copy.source = copy.at;
    copy.owner = number;
    copy.arrive = reach_l2;
    for (uint64_t rest = multicast->gpus; rest; rest &= rest - 1) {
        copy.to = (Node)__builtin_ctzll(rest);
        copy.packet.line = (multicast->copies[copy.to] + offset) & LINE_MASK;
        network_forward(fabric, message_new(fabric, copy), time);
    }
}

static void send_request(Fabric *fabric, Node gpu, const Packet *packet)
{
    Message request = { .spread = packet->line, .source = gpu, .at = gpu, .class = CLASS_REQUEST, .packet = *packet };
    if (packet->kind != PACKET_READ && packet->kind != PACKET_PREFETCH) {
        request.data_bytes = sector_bytes(packet);
        request.has_byte_mask = packet->kind != PACKET_WRITE || whole_sectors(packet->words) != packet->sectors;
    }
    Home home = line_home(fabric->page_homes, packet->line);
    request.to = home == HOME_HOST ? NODE_HOST : home == HOME_MULTICAST ? NODE_MULTICAST : home;
    request.arrive = home == HOME_HOST ? reach_host : home == HOME_MULTICAST ? replicate : reach_l2;
    request.is_over_pcie = !network_has_nvlink(fabric, gpu, request.to);
    network_send(fabric, message_new(fabric, request), clock_time(fabric->clock, packet->cycle));
}

void remote_take_from_hub(Fabric *fabric, uint32_t gpu)
{
    Hub *hub = &fabric->hubs[gpu];
    for (uint32_t i = 0; i < hub->from_l2.count; i++)
        answer(fabric, hub->from_l2.packets[i].token, clock_time(fabric->clock, hub->from_l2.packets[i].cycle));
    for (uint32_t i = 0; i < hub->from_sms.count; i++)
        send_request(fabric, gpu, &hub->from_sms.packets[i]);
    hub->from_l2.count = hub->from_sms.count = 0;
}
