#include "sim/device/chip.h"

#include "sim/memory/address_map.h"

/* The hub is one more receiver in each direction, after the last share's. */
static Crossbar *crossbar_with_hub(uint32_t shares, const uint32_t *firsts)
{
    g_autofree uint32_t *first_receivers = g_memdup2(firsts, (shares + 1) * sizeof *firsts);
    first_receivers[shares]++;
    return crossbar_new(shares, first_receivers);
}

static uint32_t share_of(const uint32_t *firsts, uint32_t item)
{
    uint32_t share = 0;
    while (firsts[share + 1] <= item)
        share++;
    return share;
}

static void attach_partitions(Chip *chip)
{
    for (uint32_t i = 0; i < chip->config->dram.channels; i++)
        partition_attach(chip->partitions[i],
                         crossbar_outbox(chip->responses, share_of(chip->shares->first_partitions, i)));
}

static void attach_sm(Chip *chip, uint32_t number)
{
    uint32_t share = share_of(chip->shares->first_sms, number);
    sm_attach(chip->sms[number], crossbar_outbox(chip->requests, share), &chip->news[share]);
}

static void rewire(Crossbar **crossbar, uint32_t shares, const uint32_t *firsts)
{
    Crossbar *old = *crossbar;
    *crossbar = crossbar_with_hub(shares, firsts);
    if (old)
        crossbar_move(*crossbar, old);
}

void chip_rewire(Chip *chip)
{
    const Shares *shares = chip->shares;
    rewire(&chip->requests, shares->count, shares->first_partitions);
    rewire(&chip->responses, shares->count, shares->first_sms);
    for (uint32_t i = 0; i < chip->config->gpu.sms; i++)
        if (chip->sms[i])
            attach_sm(chip, i);
    attach_partitions(chip);
}

void chip_set_clock(Chip *chip, uint32_t mhz)
{
    for (uint32_t i = 0; i < chip->config->dram.channels; i++)
        partition_set_clock(chip->partitions[i], mhz);
}

static void make_partitions(Chip *chip)
{
    for (uint32_t i = 0; i < chip->config->dram.channels; i++) {
        g_clear_pointer(&chip->partitions[i], partition_free);
        chip->partitions[i] = partition_new(chip->config, i, chip->roster);
    }
    chip_set_clock(chip, chip->gpu->system->clock.mhz);
}

void chip_empty_l2(Chip *chip)
{
    make_partitions(chip);
    attach_partitions(chip);
}

Chip *chip_new(Gpu *gpu, const Shares *shares)
{
    const Config *config = &gpu->system->config;
    Roster *roster = roster_new(config, gpu->system->memory);
    Chip *chip = g_new(Chip, 1);
    *chip = (Chip){ .config = config,
                    .gpu = gpu,
                    .hub = &gpu->system->hubs[gpu->number],
                    .shares = shares,
                    .sms = g_new0(Sm *, config->gpu.sms),
                    .partitions = g_new0(Partition *, config->dram.channels),
                    .workbenches = g_new(Workbench *, shares->threads),
                    .news = g_new(News, shares->count),
                    .roster = roster,
                    .dispatcher = dispatcher_new(config, roster) };
    for (uint32_t i = 0; i < shares->threads; i++)
        chip->workbenches[i] = workbench_new(i);
    for (uint32_t i = 0; i < shares->count; i++)
        chip->news[i] = (News){ g_array_new(false, false, sizeof(Berth)), g_ptr_array_new() };
    make_partitions(chip);
    chip_rewire(chip);
    return chip;
}

void chip_free(Chip *chip)
{
    for (uint32_t i = 0; i < chip->config->gpu.sms; i++)
        g_clear_pointer(&chip->sms[i], sm_free);
    for (uint32_t i = 0; i < chip->config->dram.channels; i++)
        partition_free(chip->partitions[i]);
    for (uint32_t i = 0; i < chip->shares->threads; i++)
        workbench_free(chip->workbenches[i]);
    for (uint32_t i = 0; i < chip->shares->count; i++) {
        g_array_unref(chip->news[i].vacancies);
        g_ptr_array_unref(chip->news[i].cores);
    }
    crossbar_free(chip->requests);
    crossbar_free(chip->responses);
    dispatcher_free(chip->dispatcher);
    roster_free(chip->roster);
    g_free(chip->sms);
    g_free(chip->partitions);
    g_free(chip->workbenches);
    g_free(chip->news);
    g_free(chip);
}

Sm *chip_sm(Chip *chip, uint32_t number)
{
    if (!chip->sms[number]) {
        const Home *page_homes = global_memory_page_homes(chip->gpu->system->memory);
        chip->sms[number] = sm_new(chip->config, number, (Home)chip->gpu->number, page_homes, chip->roster);
        attach_sm(chip, number);
    }
    return chip->sms[number];
}

void chip_run_sms(Chip *chip, uint32_t share, uint32_t thread, uint64_t start_cycle, uint64_t end_cycle)
{
    const News *news = &chip->news[share];
    news->vacancies->len = news->cores->len = 0;
    crossbar_collect(chip->responses, share, start_cycle, end_cycle);
    uint32_t end = chip->run_count ? chip->shares->first_sms[share + 1] : 0;
    for (uint32_t i = chip->shares->first_sms[share]; i < end; i++) {
        if (!chip->sms[i])
            continue;
        uint32_t count;
        const Packet *responses = crossbar_packets(chip->responses, i, &count);
        if (i + 1 < end && chip->sms[i + 1])
            sm_expect(chip->sms[i + 1]);
        sm_run(chip->sms[i], chip->workbenches[thread], responses, count, start_cycle, end_cycle);
    }
}

void chip_run_memory(Chip *chip, uint32_t share, uint64_t start_cycle, uint64_t end_cycle)
{
    crossbar_collect(chip->requests, share, start_cycle, end_cycle);
    for (uint32_t i = chip->shares->first_partitions[share]; i < chip->shares->first_partitions[share + 1]; i++) {
        uint32_t count;
        const Packet *requests = crossbar_packets(chip->requests, i, &count);
        partition_run(chip->partitions[i], requests, count, end_cycle);
    }
}

void chip_fill_hub(Chip *chip)
{
    Hub *hub = chip->hub;
    hub->from_sms.packets = crossbar_packets(chip->requests, chip->config->dram.channels, &hub->from_sms.count);
    hub->from_l2.packets = crossbar_packets(chip->responses, chip->config->gpu.sms, &hub->from_l2.count);
    chip->hub_requests -= hub->from_l2.count;
}

/* So that their order does not depend on the number of threads, the hub's requests go before those of all SMs, which
 * have yet to be sent, and its responses after those of all partitions, which have been. */
void chip_drain_hub(Chip *chip)
{
    Hub *hub = chip->hub;
    Outbox requests = crossbar_outbox(chip->requests, 0);
    Outbox responses = crossbar_outbox(chip->responses, chip->shares->count - 1);
    AddressMap map = address_map(chip->config);
    uint64_t now_cycle = chip->gpu->system->cycle;
    for (uint32_t i = 0; i < hub->to_l2.count; i++) {
        Packet packet = hub->to_l2.packets[i];
        packet.receiver = (uint16_t)locate(&map, packet.line).partition;
        packet.sm = (uint16_t)chip->config->gpu.sms;
        packet.account = NO_ACCOUNT;
        packet.cycle = MAX(packet.cycle, now_cycle);
        *outbox_open(&requests, packet.receiver) = packet;
    }
    for (uint32_t i = 0; i < hub->to_sms.count; i++) {
        Packet packet = hub->to_sms.packets[i];
        packet.receiver = packet.sm;
        packet.cycle = MAX(packet.cycle, now_cycle);
        *outbox_open(&responses, packet.receiver) = packet;
    }
    chip->hub_requests += hub->to_l2.count;
    hub->to_l2.count = hub->to_sms.count = 0;
}
